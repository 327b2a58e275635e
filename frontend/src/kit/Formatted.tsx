import { useMemo } from "preact/hooks";
import { type Data, dataIn, isScalar, looksLikeMarkdown, markdown } from "./format";
import { Html } from "./Html";

/** A text as it was meant: JSON as fields, Markdown as prose, and anything else as it is. */
export function Formatted({ text }: { text: string }) {
  return useMemo(() => {
    const data = dataIn(text);
    if (data !== undefined) return <Value data={data} />;
    if (looksLikeMarkdown(text)) return <Html class="wb-prose" html={markdown(text)} />;
    return <div class="wb-text">{text}</div>;
  }, [text]);
}

function Value({ data }: { data: Data }) {
  if (isScalar(data)) return <div class="wb-text">{String(data)}</div>;
  const entries = Object.entries(data);
  if (!entries.length) return <div class="wb-soft">empty</div>;
  if (Array.isArray(data)) {
    return (
      <ol class="wb-list" data-of={data.every(isScalar) ? "values" : "records"}>
        {entries.map(([index, item]) => (
          <li key={index}>
            <Value data={item} />
          </li>
        ))}
      </ol>
    );
  }
  return (
    <dl class="wb-record">
      {entries.map(([key, value]) => (
        <div key={key} data-nested={!isScalar(value) || undefined}>
          <dt>{key}</dt>
          <dd>
            <Value data={value} />
          </dd>
        </div>
      ))}
    </dl>
  );
}
