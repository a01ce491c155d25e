import type { Token } from 'markdown-it'
import { normalized } from '../normalized.ts'
import {
  type ImageEntry,
  isReadme,
  mayShowImages,
  percentDecoded,
  resolvePath,
  type TextFile,
  unpackBundle,
} from '../plans/bundle.ts'
import type { CommentPayload } from './comment.ts'
import {
  Builder,
  type DocElement,
  type DocFile,
  isPlain,
  type PlanDocument,
  parseDocument,
  type Span,
} from './document.ts'
import { foldedText, withHtml } from './github/html.ts'
import { githubParser } from './github/syntax.ts'
import { locateInText } from './locate.ts'
import { sourceOf, spanOfSource } from './source-map.ts'
import { tokenize } from './tokens.ts'

/**
 * Parses the body of a Plan as GitHub reads Markdown. In a Plan of several files, the root holds one `section` for
 * each. An `img` gains the `path` of a local image, and its `hash` and `size` if the Plan holds it.
 */
export function parsePlan(body: string): PlanDocument {
  if (isPlain(body)) return parseDocument(body)
  const { files, images } = unpackBundle(normalized(body))
  const builder = new Builder()
  const { root } = builder.document
  const unshown = new Set(images.map(({ path }) => path))
  const sections = files.map(({ path, text: source }, index): DocElement => {
    const tokens = tokenize(source, githubParser)
    const arranged = withHtml(tokens)
    for (const shown of imagePathsIn(arranged, path)) unshown.delete(shown)
    // wld's agent reads every marker, so one that no image stands for is shown to reviewers.
    if (index === files.length - 1 && unshown.size > 0)
      arranged.push(...foldedText([...unshown].join('\n'), 'Unused images'))
    builder.addFile({ path, source, tokens }, arranged)
    const { start, end } = builder.document.files.at(-1) as DocFile
    const attributes = { file: path, name: '' }
    return { tag: 'section', attributes, children: root.children.splice(0), nth: 0, start, end }
  })
  const { document } = builder
  attachImages(sections, images)
  if (files[0]?.path) {
    linkFiles(sections)
    root.children = sections
    return document
  }
  root.children = sections[0]?.children ?? []
  return { ...document, locate: locatingStoredComments(document) }
}

export function elementsIn(element: DocElement, found: DocElement[] = []): DocElement[] {
  found.push(element)
  for (const child of element.children) if (typeof child !== 'string') elementsIn(child, found)
  return found
}

/** The paths of the local images that a Plan refers to, as `resolvePath` gives them. */
export function imagePathsOf(files: TextFile[]): string[] {
  const paths = files
    .filter(mayShowImages)
    .flatMap(({ path, text }) => imagePathsIn(withHtml(tokenize(text, githubParser)), path))
  return [...new Set(paths)]
}

function imagePathsIn(tokens: Token[], file: string): string[] {
  const images = tokens.flatMap(({ children }) => children?.filter(({ type }) => type === 'image') ?? [])
  const addresses = images.flatMap((image) => image.attrGet('src') || [])
  return addresses.flatMap((address) => resolvePath(file, String(address)) || [])
}

function attachImages(sections: DocElement[], images: ImageEntry[]): void {
  const byPath = new Map<string | undefined, ImageEntry>(images.map((image) => [image.path, image]))
  for (const section of sections) {
    for (const { tag, attributes } of elementsIn(section)) {
      const image = tag === 'img' && byPath.get(resolvePath(section.attributes.file ?? '', attributes.src ?? ''))
      if (image) Object.assign(attributes, { path: image.path, hash: image.hash, size: String(image.size) })
    }
  }
}

/** Makes each anchor's name unique by its file's path, and points the links between the files to those names. */
function linkFiles(sections: DocElement[]): void {
  const paths = sections.map(({ attributes }) => attributes.file ?? '')
  const elements = sections.map((section) => elementsIn(section))
  const names = new Set<string>()
  for (const [index, path] of paths.entries()) {
    for (const { attributes } of elements[index] ?? []) {
      if (attributes.name === undefined) continue
      attributes.name = `${path}#${attributes.name.toLowerCase()}`
      names.add(attributes.name)
    }
  }
  // A link to a folder leads to its README, or else to its first file.
  const fileFor = new Map<string | undefined, string>()
  for (const path of paths.toReversed()) {
    fileFor.set(path, path)
    fileFor.set(path.split('/').slice(0, -1).join('/'), path)
  }
  for (const [index, path] of paths.entries()) {
    for (const { attributes } of elements[index] ?? []) {
      const target = attributes.href ? resolvePath(path, attributes.href) : undefined
      const file = fileFor.get(target) ?? fileFromRoot(paths, target)
      if (!file) continue
      const name = `${file}#${percentDecoded(attributes.href?.split('#')[1] ?? '').toLowerCase()}`
      attributes.href = `#${encodeURI((names.has(name) ? name : `${file}#`).replace(/\p{Surrogate}/gu, ''))}`
    }
  }
}

/** A Plan does not know where in its repository it lay, so a path from the root leads to the file that it ends with. */
function fileFromRoot(paths: string[], target: string | undefined): string | undefined {
  if (!target?.startsWith('/')) return undefined
  // Any folder may have a README, and the Plan's own is seldom the one that is meant.
  const fitting = paths.filter((path) => target.endsWith(`/${path}`) && (path.includes('/') || !isReadme(path)))
  return fitting.sort((a, b) => b.length - a.length)[0]
}

/**
 * Version 0.1 showed HTML, math and alerts as their source, and the comments that it stored count offsets in that
 * text. Such a comment is found there, and traced through the Markdown to the words as they are shown now.
 */
function locatingStoredComments(document: PlanDocument): PlanDocument['locate'] {
  const [file] = document.files as [DocFile]
  let plain: PlanDocument | undefined
  return (payload) => {
    const fitNow = fitOf(document, payload)
    if (fitNow === bestFit) return locateInText(document, payload)
    plain ??= parseDocument(file.source)
    const isNew = fitNow > 0 && fitNow >= fitOf(plain, payload)
    const there = isNew ? undefined : locateInText(plain, payload)
    if (!there) return locateInText(document, payload)
    const source = sourceOf(plain, there)
    return spanOfSource(document, file, source) ?? wordsAfter(document, file, source)
  }
}

const bestFit = 3

/** 0 unless the quote stands at the comment's position, and one more for each side whose context agrees too. */
function fitOf({ text }: PlanDocument, { position, originalText, anchor }: CommentPayload): number {
  if (!position || text.slice(position.start, position.end) !== originalText) return 0
  const [before, after] = [anchor?.prefix ?? '', anchor?.suffix ?? '']
  return 1 + Number(text.endsWith(before, position.start)) + Number(text.startsWith(after, position.end))
}

/** A comment on nothing but a tag goes to the nearest line with words: the next, or at the end the one before. */
function wordsAfter(document: PlanDocument, file: DocFile, { start, end }: Span): Span | undefined {
  const after = spanOfSource(document, file, { start: end, end: file.source.length })
  const near = after ?? spanOfSource(document, file, { start: 0, end: start })
  if (!near) return undefined
  if (after) return { start: near.start, end: document.text.indexOf('\n', near.start) }
  return { start: document.text.lastIndexOf('\n', near.end - 1) + 1, end: near.end }
}
