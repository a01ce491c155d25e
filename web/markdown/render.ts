import type { DocElement, DocNode } from '../../protocol/review/document.ts'

const longCell = 30
const maxRunLength = 20_000

const plainAttributes = ['start', 'value', 'align', 'colspan', 'rowspan', 'open']
const dataAttributes = ['name', 'language', 'change', 'file', 'label', 'hash', 'size', 'width', 'height']

/**
 * Builds the DOM of a parsed document from elements and text nodes; nothing is ever parsed as HTML. A block's text
 * nodes are exactly its text in the document, which is what lets a selection and a comment share offsets.
 */
export function renderTop(node: DocNode): Node {
  const rendered = render(node)
  // Only a top element gets "auto", which skips the text of any descendant that has a direction of its own.
  if (rendered instanceof HTMLElement && !rendered.dir) rendered.dir = 'auto'
  return rendered
}

function render(node: DocNode): Node {
  if (typeof node === 'string') return new Text(node)
  const { tag, attributes } = node
  const element = tag === 'a' ? link(attributes) : tag === 'img' ? image(attributes) : document.createElement(tag)
  if (node.block !== undefined) element.dataset.block = String(node.block)
  for (const key of dataAttributes) if (attributes[key]) element.dataset[key] = attributes[key]
  if (attributes.class) element.className = attributes.class
  for (const key of plainAttributes) if (attributes[key] !== undefined) element.setAttribute(key, attributes[key])
  if (attributes.style) element.style.textAlign = attributes.style.slice('text-align:'.length)
  if (attributes.task) {
    const checked = attributes.task === 'done'
    element.append(create('input', { type: 'checkbox', disabled: true, checked, ariaLabel: 'Done' }))
  }
  for (const child of node.children) element.append(render(child))
  if (attributes.title || attributes.href || attributes.src) addTooltip(element, attributes)

  if (node.block !== undefined && tag !== 'pre' && node.end - node.start > maxRunLength) breakLongText(element)
  if (tag === 'td' && node.end - node.start > longCell) element.className = 'long'
  // What scrolls sideways must be within the keyboard's reach.
  if (tag === 'pre') Object.assign(element, { dir: 'ltr', tabIndex: 0 })
  return tag === 'table' ? inScroller(element) : element
}

/**
 * Ends a line about every `maxRunLength` characters, at a space if one is near. Chromium lays out a paragraph that may
 * run in either direction in time that grows with the square of its length.
 */
function breakLongText(block: HTMLElement): void {
  const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT)
  let room = maxRunLength
  while (walker.nextNode()) {
    const text = walker.currentNode as Text
    const near = text.substringData(Math.min(room, text.length), 200)
    // A low surrogate is the second half of a character.
    const cut = near.includes(' ') ? near.indexOf(' ') : near.search(/[^\udc00-\udfff]/)
    if (cut >= 0) text.splitText(room + cut).before(create('div'))
    room = cut >= 0 ? maxRunLength : Math.max(0, room - text.length)
  }
}

export function inScroller(element: HTMLElement): HTMLElement {
  const scroller = create('div', { className: 'scroller', tabIndex: 0 })
  scroller.append(element)
  return scroller
}

/** An agent reads titles and addresses. Where there are no words to point at, they are written out. */
function addTooltip(element: HTMLElement, { title, href, src }: DocElement['attributes']): void {
  const isWordless = !/[^\s\p{DI}]/u.test(element.textContent ?? '')
  const address = href ?? src?.replace(/^data:.*/is, '')
  element.title = [title, (isWordless || !href?.startsWith('#')) && address].filter(Boolean).join('\n')
  if (isWordless) element.classList.add('wordless')
}

function link({ href = '' }: DocElement['attributes']): HTMLElement {
  if (href.startsWith('#')) return create('a', { href })
  // A path into the author's repository leads nowhere here.
  if (!/^(https?:\/\/|mailto:)/i.test(href)) return create('span', { className: href && 'dead-link' })
  return create('a', { href, target: '_blank', rel: 'noopener noreferrer' })
}

/** Loading a remote image would tell its host who reads the Plan, so only one that the Plan itself holds is shown. */
function image({ src = '' }: DocElement['attributes']): HTMLElement {
  const holder = create('span', { className: 'image' })
  if (/^data:image\//i.test(src)) holder.append(create('img', { src, alt: '' }))
  else holder.dataset.source = (/^(?:https?:)?\/\/(?:[^/]*@)?([^/?#]+)/i.exec(src)?.[1] ?? src).slice(0, 100)
  return holder
}

export function create<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties?: Partial<HTMLElementTagNameMap[Tag]>,
): HTMLElementTagNameMap[Tag] {
  return Object.assign(document.createElement(tag), properties)
}
