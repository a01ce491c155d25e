// When a Plan counts as approved for a merge. Only what the server vouches for can meet this rule.
import { counted } from '../counted.ts'
import { emailHashIn } from '../hashes.ts'
import { uuidPattern } from '../plans/link.ts'
import type { Participant, Space } from '../plans/replies.ts'
import type { DecryptedComment } from './comment.ts'
import { buildThreads, isCounted } from './threads.ts'
import type { Verdict } from './verdicts.ts'

export interface ApprovalRule {
  approvals: number
  /** Each is a person's email, id or name. */
  required: string[]
  /** Whether every thread must be resolved. */
  resolved: boolean
}

export const oneApproval: ApprovalRule = { approvals: 1, required: [], resolved: false }

export interface ReviewFacts {
  space: Pick<Space, 'spaceId' | 'latestRevision'>
  participants: Participant[]
  comments: DecryptedComment[]
  /** Those on the latest revision, as `verdictsOn` gives them. */
  verdicts: Verdict[]
}

export interface Judgement {
  passed: boolean
  /** What is missing, in sentences. It is empty exactly when the rule holds. */
  reasons: string[]
  approvals: { personId: string; name: string; revision: number; approvedAt: string }[]
}

export function judge(facts: ReviewFacts, rule: ApprovalRule): Judgement {
  const { space, participants, comments, verdicts } = facts
  const revision = space.latestRevision
  const isNamed = (person: Participant, text: string): boolean => names(text, person, space.spaceId)
  // Whoever sent a revision without a sign-in or a connected laptop could be any of the people who approve.
  const hasUnknownAuthor = participants.flatMap(({ revisions }) => revisions).length < revision
  const approvals: Judgement['approvals'] = []
  const discounted: string[] = []
  for (const person of participants) {
    if (person.verdict?.decision !== 'approve') continue
    const verdict = verdicts.find(({ comment }) => comment.id === person.verdict?.commentId)
    const flaw = flawOf(verdict, person, space.spaceId)
    const isTrusted = !hasUnknownAuthor || rule.required.some((text) => isNamed(person, text))
    if (verdict && !flaw && isTrusted) {
      approvals.push({ personId: person.id, name: person.name, revision, approvedAt: verdict.comment.createdAt })
    } else {
      const why = flaw ?? 'a revision has no recorded author, so only people named by --require count'
      discounted.push(`The approval of ${person.name} does not count: ${why}.`)
    }
  }

  const approvers = participants.filter(({ id }) => approvals.some(({ personId }) => personId === id))
  const reasons = rule.required
    .filter((text) => !approvers.some((person) => isNamed(person, text)))
    .map((text) => `The approval of ${text} is required, and is missing.`)
  if (approvals.length < rule.approvals) {
    reasons.unshift(
      `Revision ${revision} needs ${counted(rule.approvals, 'verified approval')}, and has ${approvals.length}.`,
    )
  }
  if (reasons.length > 0) reasons.push(...discounted, ...unverifiedIn(verdicts))
  for (const { name, revision } of standingRequests(facts)) {
    reasons.push(`${name} requested changes on revision ${revision}. That stands until they approve or withdraw it.`)
  }
  const open = rule.resolved ? buildThreads(comments).filter((it) => isCounted(it) && !it.first.resolved).length : 0
  if (open > 0) reasons.push(`${counted(open, 'thread')} must still be resolved.`)
  return { passed: reasons.length === 0, reasons, approvals }
}

export function standingRequests({
  participants,
}: Pick<ReviewFacts, 'participants'>): { personId: string; name: string; revision: number }[] {
  return participants.flatMap(({ id, name, verdict }) =>
    verdict?.decision === 'request_changes' ? { personId: id, name, revision: verdict.revision } : [],
  )
}

/**
 * How a wait for this rule ends. A request for changes on an earlier revision bars approval but ends no wait, because
 * the latest revision may be the answer to it.
 */
export function outcomeUnder(rule: ApprovalRule, facts: ReviewFacts): 'approved' | 'changes_requested' | undefined {
  if (judge(facts, rule).passed) return 'approved'
  const isRefused = standingRequests(facts).some(({ revision }) => revision === facts.space.latestRevision)
  return isRefused ? 'changes_requested' : undefined
}

/** People choose their own names at the identity provider, so a name never stands in for an email or an id. */
function names(typed: string, { id, name, emailHash }: Participant, spaceId: string): boolean {
  const text = typed.trim().normalize().toLowerCase()
  if (text.includes('@')) return emailHash === emailHashIn(spaceId, text)
  return text === (uuidPattern.test(text) ? id : name.toLowerCase())
}

/** Why an approval that stands on the server does not count. */
function flawOf(verdict: Verdict | undefined, person: Participant, spaceId: string): string | undefined {
  if (person.revisions.length > 0) return 'they shared or pushed this Plan'
  if (verdict?.decision !== 'approve') return 'it cannot be read as an approval'
  if (verdict.reason === 'revoked') return 'it came through a link that is revoked'
  if (verdict.reason === 'stale') return `it is of revision ${verdict.revision}`
  const isOfThisPlan = (verdict.comment.payload.verdict?.spaceId ?? spaceId) === spaceId
  return verdict.counts && isOfThisPlan ? undefined : 'it is of another text or another Plan'
}

/** Tells why approvals that a reader can see are not among those that the server vouches for. */
function unverifiedIn(verdicts: Verdict[]): string[] {
  const approvals = verdicts.filter(({ decision }) => decision === 'approve')
  const typed = approvals.filter(({ counts, comment }) => counts && !comment.person).length
  const sentences = approvals.flatMap(({ reason, comment: { person } }) =>
    reason === 'lapsed' && person
      ? `The approval of ${person.name} has lapsed: they withdrew it or were removed, or the server was restored since.`
      : [],
  )
  if (typed > 0) sentences.push(`Not counted: ${counted(typed, 'approval')} under a typed name. Sign in, then approve.`)
  return sentences
}
