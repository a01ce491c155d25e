import type { VNode } from 'preact'
import { useMemo } from 'preact/hooks'
import { notesOn } from '../../protocol/review/threads.ts'
import { outcomeOf, type Verdict, verdictsOn } from '../../protocol/review/verdicts.ts'
import { AuthorName, CommentView } from '../comments/comment-view.tsx'
import { ArchiveButton } from '../space/archive-button.tsx'
import { FactList } from '../space/fact-list.tsx'
import type { OpenSpace } from '../space/open-space.ts'
import { Icon } from '../ui/icon.tsx'
import { formatTime, Time } from '../ui/time.tsx'
import { UnprotectedNotice } from '../ui/unprotected.tsx'
import { VerifiedName } from '../ui/verified-name.tsx'
import { factsOf } from './facts.ts'
import { PlanCostLink } from './plan-cost.tsx'
import type { OpenRevision } from './revisions.ts'
import { StandingRequest } from './standing-request.tsx'
import type { View } from './use-view.ts'

interface HeaderProps {
  space: OpenSpace
  view: View
  /** Brings the card of a verdict's note into view. */
  onShowNote(threadId: string): void
}

/** What stands above the text: which revision it is, who approved it, and its front matter. */
export function PlanHeader({ space, view, onShowNote }: HeaderProps): VNode {
  const { revision, lastRead } = view
  return (
    <div class="plan-header stack">
      <UnprotectedNotice />
      {lastRead && (
        <div class="notice info row">
          <span class="grow">You last read revision {lastRead}.</span>
          <button type="button" onClick={() => view.show(revision.number, lastRead)}>
            Changes since you last looked
          </button>
          <button type="button" class="quiet" aria-label="Dismiss" onClick={view.dismissLastRead}>
            <Icon name="cross" />
          </button>
        </div>
      )}
      <RevisionPickers space={space} view={view} />
      <Verdicts space={space} view={view} onShowNote={onShowNote} />
      {notesOn(space.threads, revision.number).map((note) => (
        <div key={note.id} class="card comment revision-note">
          <CommentView comment={note} thread={{ first: note }} link={space.linkWithId(note.linkId)} />
        </div>
      ))}
      <FrontMatter revision={revision} />
    </div>
  )
}

function RevisionPickers({ space, view: { revision, comparison, show } }: Omit<HeaderProps, 'onShowNote'>): VNode {
  const { revisions, latestRevision, expiresAt } = space.summary
  const sender = space.participants.find((person) => person.revisions.includes(revision.number))
  const newestFirst = revisions.toReversed()
  const unless = (other: number, base?: number): number | undefined => (base === other ? undefined : base)
  return (
    <div class="row revisions">
      {latestRevision === 1 ? (
        <span class="hint">Revision 1 · {formatTime(revision.createdAt)}</span>
      ) : (
        <>
          <select
            aria-label="Revision"
            value={revision.number}
            onChange={({ currentTarget: { value } }) => show(Number(value), unless(Number(value), comparison?.base))}
          >
            {newestFirst.map(({ revision: number, createdAt }) => (
              <option key={number} value={number}>
                Revision {number} · {formatTime(createdAt)}
              </option>
            ))}
          </select>
          <select
            aria-label="Compare with"
            value={comparison?.base ?? 0}
            onChange={({ currentTarget }) => show(revision.number, Number(currentTarget.value))}
          >
            <option value={0}>{comparison ? 'Stop comparing' : 'Compare with…'}</option>
            {newestFirst
              .filter((other) => other.revision !== revision.number)
              .map(({ revision: number }) => (
                <option key={number} value={number}>
                  Against revision {number}
                </option>
              ))}
          </select>
        </>
      )}
      {sender && (
        <span class="hint">
          Sent by <VerifiedName name={sender.name} />
        </span>
      )}
      <span role="status" class="hint">
        {comparison && `${comparison.changeCount || 'No'} ${comparison.changeCount === 1 ? 'change' : 'changes'}`}
      </span>
      <PlanCostLink planId={space.summary.planId} />
      {expiresAt && (
        <span class="hint">
          Expires <Time iso={expiresAt} />
        </span>
      )}
    </div>
  )
}

const whyNotCounted: Record<NonNullable<Verdict['reason']>, string> = {
  revoked: 'revoked',
  superseded: 'superseded',
  lapsed: 'no longer stands',
  stale: 'stale',
  other_content: 'of other content',
}

function Verdicts({ space, view: { revision }, onShowNote }: HeaderProps): VNode {
  const verdicts = useMemo(() => {
    const given = Array.from(space.comments.values()).filter(({ payload }) => payload?.verdict)
    // Hashing a large revision takes time, so it waits until there is a verdict.
    return given.length > 0 ? verdictsOn(given, revision.number, revision.hash(), space.links) : []
  }, [space.threads, space.links, revision])
  const isReadyForWld = revision.isFromWld && outcomeOf(verdicts) === 'approve'
  return (
    <>
      <ul class="row verdicts" aria-label="Verdicts">
        {!verdicts.some(({ counts }) => counts) && <li class="badge">No verdict on revision {revision.number}</li>}
        {verdicts.map((verdict) => {
          const { comment, decision, counts, reason } = verdict
          // That one is listed below, since it stands whatever becomes of its comment, its link or its revision.
          if (comment.standing === 'request_changes') return null
          const isOnLaterRevision = verdict.revision > revision.number
          const isApproval = decision === 'approve'
          const via = space.linkWithId(comment.linkId)?.label
          return (
            <li
              key={comment.id}
              class={`badge ${counts ? (isApproval ? 'good' : 'bad') : ''}`}
              title={via && `via ${via}`}
            >
              <Icon name={isApproval ? 'check' : 'changes'} />
              <span>
                <AuthorName comment={comment} /> {isApproval ? 'approved' : 'requested changes to'} revision{' '}
                {verdict.revision}
                {reason && !(reason === 'stale' && isOnLaterRevision) && ` (${whyNotCounted[reason]})`}
              </span>
              {comment.text && !comment.resolved && !isOnLaterRevision && (
                <button type="button" class="quiet" onClick={() => onShowNote(comment.id)}>
                  Note
                </button>
              )}
            </li>
          )
        })}
        {space.participants.map((person) => (
          <StandingRequest key={person.id} space={space} person={person} onShowNote={onShowNote} />
        ))}
      </ul>
      {isReadyForWld && revision.number === space.summary.latestRevision && (
        <div class="notice info row">
          <span class="grow">
            Running this Plan takes <code>wld plans unshare</code>, which deletes its review.
          </span>
          <ArchiveButton space={space} />
        </div>
      )}
    </>
  )
}

const factsAtOnce = 6

/** Turns "affectedPaths" into "affected paths". */
const spacedOut = (key: string): string => key.replace(/(?<=[a-z])[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)

function FrontMatter({ revision: { payload, document } }: { revision: OpenRevision }): VNode {
  return useMemo(() => {
    const facts = factsOf(payload)
      .filter(([, value]) => value !== document.headings[0]?.text)
      .map(([key, value]): [string, string] => [spacedOut(key), value])
    return (
      <>
        <FactList facts={facts.slice(0, factsAtOnce)} />
        {facts.length > factsAtOnce && (
          <details>
            <summary class="hint">{facts.length - factsAtOnce} more</summary>
            <FactList facts={facts.slice(factsAtOnce)} />
          </details>
        )}
      </>
    )
  }, [payload])
}
