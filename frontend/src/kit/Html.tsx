/** HTML from one of our own templates or from `markdown`, which both escape every text. */
export function Html({ html, class: className }: { html: string; class?: string }) {
  return <div class={className} dangerouslySetInnerHTML={{ __html: html }} />;
}
