/** The forms of the tools and of the output schema. */

import { useState } from "preact/hooks";
import { ToolBadge, UntestedTools } from "../features/coverage/CoveredEditor";
import { useBackend } from "../kernel/backend";
import { useTyped } from "../kernel/typed";
import { Button } from "../kit/Button";
import { About, Select, TextField } from "../kit/Field";
import { Menu, MenuItem } from "../kit/Popover";
import type { Prompt, Tool } from "./data";
import { Editor } from "./Editor";
import { Properties } from "./Properties";
import { Section } from "./Section";

const HANDLERS: [Tool["handler"], string][] = [
  ["", "The call is the answer"],
  ["returns", "It returns a text"],
  ["run", "It runs a function"],
];

export function Tools({ prompt }: { prompt: Prompt }) {
  const backend = useBackend();
  const [open, setOpen] = useState(-1);
  const { name } = prompt;
  const tools = prompt.tools ?? [];
  const add = async () => {
    const outcome = await backend.act("prompt.add_tool", { name });
    if (outcome.ok) setOpen(tools.length);
  };
  const remove = () => {
    setOpen(-1);
    backend.act("prompt.remove_tool", { name, tool: open });
  };
  return (
    <div>
      <Section title="Tools" prompt={prompt} field="tools" hasForm={Boolean(prompt.tools)}>
        <div class="wb-row wb-tool-names">
          {tools.map((tool, index) => (
            <span key={index} class="wb-row wb-tool-name">
              <Button pressed={index === open} onClick={() => setOpen(index === open ? -1 : index)}>
                {tool.name}
              </Button>
              <ToolBadge variant={name} tool={tool} />
            </span>
          ))}
          <Button kind="link" onClick={add}>
            + Add a tool
          </Button>
        </div>
        {tools[open] && (
          <ToolForm key={open} prompt={prompt} index={open} tool={tools[open]} onRemove={remove} />
        )}
        <About problem={prompt.problems.tools} />
      </Section>
      <UntestedTools variant={name} tools={tools} />
      {prompt.unconnected && <Connect name={name} servers={prompt.unconnected} />}
    </div>
  );
}

/** A typed MCP server is not started or contacted until the user asks. */
function Connect({ name, servers }: { name: string; servers: string[] }) {
  const backend = useBackend();
  const [isConnecting, setConnecting] = useState(false);
  const connect = async () => {
    setConnecting(true);
    await backend.act("prompt.connect", { name });
    setConnecting(false);
  };
  return (
    <div class="wb-card wb-row wb-connect" data-tone="wash">
      <span class="wb-grow wb-text">
        Not connected: <span class="wb-code">{servers.join(", ")}</span>. Try, Run and Save also
        connect.
      </span>
      <Button blocked={isConnecting && "It is connecting."} onClick={connect}>
        {isConnecting ? "Connecting…" : "Connect"}
      </Button>
    </div>
  );
}

interface ToolFormProps {
  prompt: Prompt;
  index: number;
  tool: Tool;
  onRemove: () => void;
}

function ToolForm({ prompt, index, tool, onRemove }: ToolFormProps) {
  const backend = useBackend();
  const args = { name: prompt.name, tool: index };
  const to = (key: string) => ({ action: "prompt.tool", args: { ...args, key } });
  const menu = (
    <Menu label="Actions on this tool">
      <MenuItem onClick={onRemove}>Remove</MenuItem>
    </Menu>
  );
  if (tool.is_built_in) {
    return (
      <div class="wb-card wb-row">
        <span class="wb-grow wb-soft">This is the provider's own tool. Edit it as text.</span>
        {menu}
      </div>
    );
  }
  const runs = tool.handler === "run";
  return (
    <div class="wb-card wb-stack">
      <div class="wb-tool-head">
        <TextField code label="Tool name" value={tool.name} to={to("name")} />
        {menu}
      </div>
      <TextField multiline label="Description" value={tool.description} to={to("description")} />
      {tool.rows ? (
        <Properties {...args} noun="parameter" rows={tool.rows} />
      ) : (
        <div class="wb-soft">The table cannot show its parameters. Edit them as text.</div>
      )}
      {!prompt.is_app && (
        <Select
          label="When it is called"
          value={tool.handler}
          options={HANDLERS}
          onChange={(handler) => backend.act("prompt.handler", { ...args, handler })}
        />
      )}
      {tool.result === null && <div class="wb-soft">It returns data. Edit that as text.</div>}
      {tool.handler && tool.result !== null && (
        <TextField
          code
          multiline={!runs}
          label={runs ? "Runs" : "Returns"}
          placeholder={runs ? "shop.py:look_up" : ""}
          help={runs ? "" : "It can use the call's arguments and the case's fields, in {{ }}."}
          value={tool.result}
          to={to(tool.handler)}
        />
      )}
    </div>
  );
}

export function OutputSchema({ prompt }: { prompt: Prompt }) {
  const backend = useBackend();
  const { name, schema } = prompt;
  if (!schema) {
    return (
      <div>
        <div class="wb-label">Output schema</div>
        <Button kind="link" onClick={() => backend.act("prompt.add_schema", { name })}>
          + Add a schema
        </Button>
      </div>
    );
  }
  const remove = () => backend.act("prompt.remove_pair", { name, field: "params", key: "schema" });
  const menu = (
    <Menu label="Actions on the schema">
      <MenuItem onClick={remove}>Remove the schema</MenuItem>
    </Menu>
  );
  return (
    <div>
      <Section
        title="Output schema"
        prompt={prompt}
        field="params"
        hasForm={Boolean(schema.rows)}
        editor={<SchemaText name={name} text={schema.text} />}
        menu={menu}
      >
        <Properties name={name} tool={null} noun="field" rows={schema.rows ?? []} />
      </Section>
      {prompt.params?.at_fault === "schema" && <About problem={prompt.problems.params} />}
    </div>
  );
}

function SchemaText({ name, text }: { name: string; text: string }) {
  const { refusal, ...typed } = useTyped(text, { action: "prompt.schema", args: { name } });
  return <Editor label="Output schema as text" problem={refusal} {...typed} />;
}
