import "../../kit/kit.css";
import "../../case/case.css";
import { Review } from "../../features/review/Review";
import { mount, type Widget } from "../../kernel/mount";

export default { render: (widget: Widget) => mount(widget, <Review />) };
