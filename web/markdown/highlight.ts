import './highlight.css'
import dockerfile from 'highlight.js/lib/languages/dockerfile'
import { common, createLowlight } from 'lowlight'
import { create } from './render.ts'

const lowlight = createLowlight({ ...common, dockerfile })
// Some grammars backtrack, and a long hostile block could freeze the page.
const maxLength = 20_000

type CodeToken = ReturnType<typeof lowlight.highlight>['children'][number]

/** Colours a code block and leaves its text as it is. */
export function highlight(pre: HTMLElement): void {
  const [language = '', code] = [pre.dataset.language, pre.textContent ?? '']
  if (!lowlight.registered(language) || code.length > maxLength) return
  pre.replaceChildren(...lowlight.highlight(language, code).children.map(render))
}

function render(token: CodeToken): Node {
  if (token.type !== 'element') return new Text(token.type === 'text' ? token.value : '')
  const span = create('span', { className: [token.properties.className].flat().join(' ') })
  span.append(...token.children.map(render))
  return span
}
