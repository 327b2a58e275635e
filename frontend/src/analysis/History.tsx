/** The section History: alerts, what changed, trends and past runs. */

import { useView } from "../kernel/backend";
import { Button } from "../kit/Button";
import { counted } from "../kit/words";
import { useNavigation } from "../shell/navigation";
import type { SectionData } from "./data";
import { Section } from "./Section";

interface NewsItem {
  topic: string;
  text: string;
  ids: string[];
}

/** The view `history`, from `workbench/features/history/screen.py`. */
interface HistoryData extends SectionData {
  alerts: NewsItem[];
  changes: NewsItem[];
}

export function History() {
  const history = useView<HistoryData>("history");
  if (!history) return null;
  const topics = [...new Set(history.alerts.map((alert) => alert.topic))];
  return (
    <Section section={history}>
      {topics.map((topic) => (
        <News
          key={topic}
          title={`! ${topic}`}
          tone="warning"
          items={history.alerts.filter((alert) => alert.topic === topic)}
        />
      ))}
      {history.changes.length > 0 && (
        <News title="What changed in the latest run" items={history.changes} />
      )}
    </Section>
  );
}

function News({ title, tone, items }: { title: string; tone?: string; items: NewsItem[] }) {
  const navigation = useNavigation();
  return (
    <section class="wb-card wb-news" data-tone={tone}>
      <h3 class="wb-label">{title}</h3>
      {items.map(({ text, ids }) => (
        <div key={text}>
          {text}{" "}
          {ids.length > 0 && (
            <Button kind="link" onClick={() => navigation.showCases(text, ids)}>
              Show {counted(ids.length, "case")}
            </Button>
          )}
        </div>
      ))}
    </section>
  );
}
