"""The agent's tools, and the shop that they act on. Each case gets a shop of its own."""


def open_shop():
    return {"4417": "in transit", "5120": "being packed", "6033": "being packed"}


def track_order(order, env):
    return f"Order {order} is {env[known(order, env)]}."


def cancel_order(order, env):
    if env[known(order, env)] == "in transit":
        raise ValueError(f"order {order} has left the warehouse, and cannot be cancelled")
    env[order] = "cancelled"
    return f"Order {order} is cancelled."


def known(order, env):
    if order not in env:
        raise LookupError(f"there is no order {order}")
    return order


def only_the_right_order(env, cancelled):
    found = " ".join(order for order, state in env.items() if state == "cancelled")
    return found == cancelled, f"cancelled: {found or 'nothing'}"
