"""The proxy that the environment names for an address."""

from workbench.core.errors import InputError


def proxy_for(address: str) -> str | None:
    """The URL of the proxy for an address, or None if it is reached directly.

    The address is matched by httpx2's own code, so `NO_PROXY` means what it does to the SDKs.
    Raises InputError for a proxy that is not an HTTP one.
    """
    from urllib.request import getproxies

    if not getproxies():  # as is usual, and importing httpx2 takes time
        return None
    from httpx2 import URL
    from httpx2._utils import URLPattern, get_environment_proxies

    proxies = {URLPattern(pattern): proxy for pattern, proxy in get_environment_proxies().items()}
    url = URL(address)
    matched = next((pattern for pattern in sorted(proxies) if pattern.matches(url)), None)
    if matched is None:
        return None
    proxy = proxies[matched]
    if proxy is None:  # the pattern comes from NO_PROXY
        return None
    if not proxy.lower().startswith(("http://", "https://")):
        variable = f"{(matched.scheme or 'all').upper()}_PROXY"
        raise InputError(
            f"{variable} names a {proxy.partition(':')[0].upper()} proxy, and only HTTP proxies "
            f"can be used. Set {url.scheme.upper()}_PROXY to one, or add {url.host} to NO_PROXY."
        )
    return proxy
