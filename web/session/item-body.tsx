import type { VNode } from 'preact'
import type { Image, Item, ToolItem } from '../../protocol/session/model.ts'
import { Markdown } from '../markdown/markdown.tsx'
import { Clamp, Fold } from './folds.tsx'
import { excerptOf, isMarkdown } from './item-text.ts'
import type { ScrollTarget } from './reader.ts'

interface BodyProps<Kind = Item> {
  item: Kind
  /** Set if this item is the one that the reader asked for. */
  target: ScrollTarget | undefined
}

export function ItemBody({ item, target }: BodyProps): VNode {
  if (item.kind === 'tool') return <Tool item={item} target={target} />
  if (item.kind === 'unknown') {
    return (
      <p class="hint">
        An entry of a kind that this viewer does not know: <span data-text={0}>{item.type}</span>
      </p>
    )
  }
  const match = target?.match
  // The offset of a match in rendered Markdown does not tell where it is in the source, so all of that is shown.
  // Colouring its code would replace the text nodes that the marks are on.
  const content = isMarkdown(item) ? (
    <Clamp text={item.text} reach={match && item.text.length}>
      {(text) => <Markdown text={text} hasColouredCode={!match} data-text={0} />}
    </Clamp>
  ) : (
    <Clamp text={item.text} reach={match?.start}>
      {(text) => (
        <p class="plain" dir="auto" data-text={0}>
          {text}
        </p>
      )}
    </Clamp>
  )
  const fold = (title: string): VNode => (
    <Fold openFor={!target?.isFolded && target} summary={<Summary name={title} subject={excerptOf(item, 120)} />}>
      {() => content}
    </Fold>
  )
  switch (item.kind) {
    case 'thinking':
      return fold('Thinking')
    case 'system':
      return fold('System prompt')
    case 'branch_summary':
      return fold('Summary of a branch that was left')
    case 'compaction':
      return fold(`Compacted${item.tokensBefore ? ` from ${item.tokensBefore.toLocaleString()} tokens` : ''}`)
    default:
      return (
        <div class={item.kind === 'status' && item.failed ? 'notice bad' : undefined}>
          {content}
          <Images images={item.images} />
        </div>
      )
  }
}

function Summary({ name, subject, textIndex }: { name: string; subject: string; textIndex?: number }): VNode {
  return (
    <span class="summary-text" data-text={textIndex}>
      <strong>{name}</strong> <bdi class="subject">{subject}</bdi>
    </span>
  )
}

function Tool({ item, target }: BodyProps<ToolItem>): VNode {
  const { name, subject, input, output, diff, failed, images } = item
  const section = (textIndex: number, title: string, text: string): VNode => (
    <div class="tool-part">
      <span class="hint">{title}</span>
      <Clamp text={text} reach={target?.match?.textIndex === textIndex ? target.match.start : 0}>
        {(shown) => <pre data-text={textIndex}>{textIndex === 1 ? <Diff text={shown} /> : shown}</pre>}
      </Clamp>
    </div>
  )
  const summary = (
    <>
      <Summary name={name} subject={subject} textIndex={0} />{' '}
      {failed ? <span class="badge bad">Failed</span> : output === undefined && <span class="badge">No result</span>}
    </>
  )
  return (
    <Fold openFor={!target?.isFolded && target} summary={summary}>
      {() => (
        <>
          {diff && section(1, 'Changes', diff)}
          {input.map((part, index) => section(index + 2, part.name, part.value))}
          {output !== undefined && section(input.length + 2, 'Result', output)}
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
