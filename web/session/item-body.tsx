import type { VNode } from 'preact'
import type { Image, Item, ToolItem } from '../../protocol/session/model.ts'
import { Markdown } from '../markdown/markdown.tsx'
import { Clamp, Fold } from './folds.tsx'
import { excerptOf } from './item-text.ts'
import type { Target } from './reader.ts'

interface BodyProps<Kind = Item> {
  item: Kind
  /** Set if it is this item that the reader asked for. */
  target: Target | undefined
}

export function ItemBody({ item, target }: BodyProps): VNode {
  const pattern = target?.pattern
  if (item.kind === 'tool') return <Tool item={item} target={target} />
  if (item.kind === 'unknown') return <p class="hint">An entry of a kind that this viewer does not know: {item.type}</p>
  const plain = (): VNode => (
    <Clamp text={item.text} pattern={pattern}>
      {(text) => (
        <p class="plain" dir="auto">
          {text}
        </p>
      )}
    </Clamp>
  )
  const markdown = (): VNode => (
    <Clamp text={item.text} pattern={pattern}>
      {(text) => <Markdown text={text} hasColouredCode={!pattern} />}
    </Clamp>
  )
  const fold = (title: string, content: () => VNode): VNode => (
    <Fold openFor={target} summary={<Summary name={title} subject={excerptOf(item, 120)} />}>
      {content}
    </Fold>
  )
  switch (item.kind) {
    case 'thinking':
      return fold('Thinking', markdown)
    case 'system':
      return fold('System prompt', plain)
    case 'branch_summary':
      return fold('Summary of a branch that was left', markdown)
    case 'compaction':
      return fold(`Compacted${item.tokensBefore ? ` from ${item.tokensBefore.toLocaleString()} tokens` : ''}`, markdown)
    default:
      return (
        <div class={item.kind === 'status' && item.failed ? 'notice bad' : undefined}>
          {item.kind === 'assistant' ? markdown() : plain()}
          <Images images={item.images} />
        </div>
      )
  }
}

function Summary({ name, subject, children }: { name: string; subject: string; children?: VNode | false }): VNode {
  return (
    <>
      <strong>{name}</strong> <bdi class="subject">{subject}</bdi> {children}
    </>
  )
}

function Tool({ item, target }: BodyProps<ToolItem>): VNode {
  const { name, subject, input, output, diff, failed, images } = item
  const section = (title: string, text: string, draw = (shown: string): VNode | string => shown): VNode => (
    <div class="tool-part">
      <span class="hint">{title}</span>
      <Clamp text={text} pattern={target?.pattern}>
        {(shown) => <pre>{draw(shown)}</pre>}
      </Clamp>
    </div>
  )
  const summary = (
    <Summary name={name} subject={subject}>
      {failed ? <span class="badge bad">Failed</span> : output === undefined && <span class="badge">No result</span>}
    </Summary>
  )
  return (
    <Fold openFor={target} summary={summary}>
      {() => (
        <>
          {diff && section('Changes', diff, (shown) => <Diff text={shown} />)}
          {input.map((part) => section(part.name, part.value))}
          {output !== undefined && section('Result', output || '(empty)')}
          <Images images={images} />
        </>
      )}
    </Fold>
  )
}

function Diff({ text }: { text: string }): VNode {
  return (
    <>
      {text.split('\n').map((line, index) => {
        const Tag = line.startsWith('+') ? 'ins' : line.startsWith('-') ? 'del' : 'span'
        return <Tag key={index}>{`${line}\n`}</Tag>
      })}
    </>
  )
}

function Images({ images = [] }: { images?: (Image | null)[] }): VNode {
  return (
    <>
      {images.map((image, index) =>
        image ? (
          <img key={index} src={`data:${image.mimeType};base64,${image.data}`} alt="Attached to the message" />
        ) : (
          <span key={index} class="badge">
            An image was left out
          </span>
        ),
      )}
    </>
  )
}
