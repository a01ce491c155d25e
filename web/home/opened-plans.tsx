import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { messageOf } from '../../protocol/errors.ts'
import { confirmAction } from '../ui/dialog.tsx'
import { Icon } from '../ui/icon.tsx'
import { allOpened, clearOpened, type OpenedSpace, pageOf, setOpened } from '../ui/opened-list.ts'
import { Time } from '../ui/time.tsx'
import { useDocumentEvent } from '../ui/use-document-event.ts'
import { fetchWaiting, type Waiting } from './waiting.ts'

const rowsAtOnce = 8

/** Lists what this browser has opened. Those in which something waits come first. */
export function OpenedPlans({ server }: { server: string }): VNode | null {
  const [{ waiting, failure }, setAnswer] = useState({ waiting: new Map<string, Waiting | undefined>(), failure: '' })
  const [showsAll, setShowsAll] = useState(false)
  const stored = (): OpenedSpace[] => allOpened().filter(({ link }) => link.server === server)
  const ask = (): void => {
    const asked = stored()
    fetchWaiting(server, asked).then(
      (answers) =>
        setAnswer({ waiting: new Map(asked.map(({ link }, at) => [link.spaceId, answers[at]])), failure: '' }),
      (error) => setAnswer({ waiting: new Map(), failure: messageOf(error) }),
    )
  }
  useEffect(ask, [])
  // This also covers coming back from a Plan, when the browser shows the page as it was left.
  useDocumentEvent('visibilitychange', () => document.hidden || ask())

  const hasNews = ({ link }: OpenedSpace): number => Math.sign(waiting.get(link.spaceId)?.news.length ?? 0)
  const spaces = stored().sort((a, b) => hasNews(b) - hasNews(a) || b.openedAt.localeCompare(a.openedAt))
  if (spaces.length === 0) return null
  const renderAgain = (): void => setAnswer({ waiting, failure })
  const clear = async (): Promise<void> => {
    const consequence = 'Nothing is deleted from the server. To open one of these again, you need its whole link.'
    if (await confirmAction('Clear this list?', consequence, 'Clear')) clearOpened()
    renderAgain()
  }
  const row = ({ link, title, openedAt }: OpenedSpace): VNode => {
    const { news = [], ending } = waiting.get(link.spaceId) ?? {}
    const remove = (): void => {
      setOpened(link)
      renderAgain()
    }
    return (
      <li key={link.spaceId}>
        <div class="row grow">
          <a href={pageOf(link)}>
            <bdi>{title}</bdi>
          </a>
          {link.isSession && <span class="badge">Session</span>}
          {ending && <span class="badge">{ending}</span>}
          {news.map((words) => (
            <span key={words} class="badge info">
              {words}
            </span>
          ))}
          <span class="hint">
            <Time iso={openedAt} />
          </span>
        </div>
        <button type="button" class="quiet" aria-label={`Remove ${title} from the list`} onClick={remove}>
          <Icon name="cross" />
        </button>
      </li>
    )
  }
  return (
    <section class="card opened-plans" aria-label="Opened in this browser">
      <div class="row">
        <h2 class="grow">Opened in this browser</h2>
        <button type="button" class="quiet" onClick={clear}>
          Clear list
        </button>
      </div>
      {failure && <p class="notice warn">What is new cannot be shown. {failure}</p>}
      <ul>{(showsAll ? spaces : spaces.slice(0, rowsAtOnce)).map(row)}</ul>
      {!showsAll && spaces.length > rowsAtOnce && (
        <button type="button" class="quiet" onClick={() => setShowsAll(true)}>
          Show all {spaces.length}
        </button>
      )}
    </section>
  )
}
