import "../../kit/kit.css";
import "../../case/case.css";
import { Mining } from "../../features/production/Mining";
import { mount, type Widget } from "../../kernel/mount";

export default { render: (widget: Widget) => mount(widget, <Mining />) };
