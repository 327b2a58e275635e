import "../../kit/kit.css";
import "../../shell/shell.css";
import "../../results/matrix.css";
import "../../case/case.css";
import { mount, type Widget } from "../../kernel/mount";
import { App } from "../../shell/App";
import { tendSnapshot } from "../../shell/snapshot";

function render(widget: Widget) {
  const unmount = mount(widget, <App />);
  const leaveSnapshot = tendSnapshot(widget.model);
  return () => {
    unmount();
    leaveSnapshot();
  };
}

export default { render };
