import MarkdownIt from 'markdown-it'
import { escaped, fenced, quoted } from '../../protocol/markdown-text.ts'
import { withLiteralMarks } from '../../protocol/session/mark.ts'
import type { Header, Item, Session, ToolItem, Total } from '../../protocol/session/model.ts'
import { inert } from '../terminal.ts'

type Block = string | false | undefined

const parser = new MarkdownIt({ html: true })
const maxParsedLength = 32 * 1024

export function sessionMarkdown({ header, items }: Session): string {
  const blocks = headerBlocks(header)
  for (const [index, item] of items.entries()) {
    if (item.segment !== items[index - 1]?.segment)
      blocks.push(`## ${escaped(header.segments[item.segment]?.label ?? '')}`)
    const images = 'images' in item ? (item.images ?? []) : []
    blocks.push(...itemBlocks(item))
    for (const image of images)
      blocks.push(image ? `![Image](data:${image.mimeType};base64,${image.data})` : '(An image was left out.)')
  }
  return `${inert(blocks.filter(Boolean).join('\n\n').replaceAll('\r\n', '\n'))}\n`
}

function headerBlocks({ name, project, createdAt, updatedAt, totals, artifacts, plans, redacted }: Header): Block[] {
  const figure = ({ sum, missing }: Total, options?: Intl.NumberFormatOptions): string =>
    sum === null ? 'unknown' : `${missing ? 'at least ' : ''}${sum.toLocaleString('en', options)}`
  const { input, output, cacheRead, cacheWrite, cost } = totals
  const facts = [
    project && `Project: ${escaped(project)}`,
    createdAt && `Created: ${createdAt}`,
    updatedAt && `Updated: ${updatedAt}`,
    `Tokens: input ${figure(input)}; output ${figure(output)}; cache read ${figure(cacheRead)}; cache write ${figure(cacheWrite)}`,
    `${totals.isCostEstimated ? 'Cost at list price' : 'Cost'}: ${figure(cost, { style: 'currency', currency: 'USD', maximumFractionDigits: 4 })}`,
    `Redacted: secrets ${redacted.secrets}; home paths ${redacted.homePaths}`,
    ...artifacts.map(({ kind, title, path }) => escaped(`Artifact (${kind}): ${title}, ${path}`)),
    ...plans.map((plan) => escaped(`Plan (${plan.purpose}): ${plan.name}`)),
  ]
  return [`# ${escaped(name)}`, facts.flatMap((fact) => (fact ? `- ${fact}` : [])).join('\n')]
}

function itemBlocks(item: Item): Block[] {
  const subagent = item.subagent ? ` (subagent: ${escaped(item.subagent)})` : ''
  const branch = subagent + (item.abandoned ? ' (abandoned branch)' : '')
  const heading = (title: string): string => `### ${escaped(title)}${branch}`
  switch (item.kind) {
    case 'user':
      return [heading(item.speaker), item.text && fenced(item.text)]
    case 'assistant':
      return [heading(item.speaker), prose(item.text)]
    case 'thinking':
      return [heading(`${item.speaker}, thinking`), prose(item.text)]
    case 'tool':
      return [heading(`${item.speaker}, ${item.name}${item.failed ? ' (failed)' : ''}`), ...toolBlocks(item)]
    case 'compaction':
      return [heading('Compaction'), prose(item.text)]
    case 'branch_summary':
      return [heading('Summary of an abandoned branch'), prose(item.text)]
    case 'system':
      return [heading('System prompt'), fenced(item.text)]
    case 'status':
      return [`**${item.failed ? 'Failed' : 'Note'}${branch}:** ${escaped(item.text)}`]
    case 'unknown':
      return [`**Not shown${branch}:** an entry of the type "${escaped(item.type)}"`]
    default:
      return item satisfies never
  }
}

function toolBlocks({ input, output, diff }: ToolItem): Block[] {
  const values = input.map(({ name, value }) => `${name}:${value.includes('\n') ? '\n' : ' '}${value}`).join('\n')
  return [values && fenced(values), diff && fenced(diff, 'diff'), output && `Result:\n\n${fenced(output.trimEnd())}`]
}

/** Markdown stays Markdown, unless a renderer would run or fetch something for it. Then it is shown as its source. */
function prose(text: string): Block {
  if (!text) return undefined
  const markdown = quoted(withLiteralMarks(text))
  const isActive = (): boolean =>
    text.length > maxParsedLength ||
    parser
      .parse(markdown, {})
      .flatMap((token) => [token, ...(token.children ?? [])])
      .some(
        ({ type, content }) =>
          type.startsWith('html') || type === 'image' || (type === 'text' && /!\[|\]\(/.test(content)),
      )
  return /<|!\[|\]\(/.test(text) && isActive() ? fenced(text, 'markdown') : markdown
}
