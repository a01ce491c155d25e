declare module 'markdown-it-footnote' {
  export default function footnote(markdown: import('markdown-it').MarkdownIt): void
}
