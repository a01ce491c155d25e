import { isAbsolute, relative } from 'node:path'
import { type ListedPlan, listPlans } from '../../client/plans/list.ts'
import { shortLine } from '../../client/session/short-line.ts'
import { clientContext } from '../client-context.ts'
import { type Output, oneLine, printNote, table } from '../terminal.ts'

const maxTitleLength = 49

export async function list({ links }: { links?: boolean }): Promise<Output> {
  const { plans, failures } = await listPlans(clientContext())
  for (const failure of failures) printNote(failure)
  const json = plans.map(({ isSession, reviewerUrl, ...plan }) => (links ? { ...plan, reviewerUrl } : plan))
  if (plans.length === 0) return { json, text: 'Nothing is shared from this laptop. Start with: planhouse share FILE' }
  const header = ['Path', 'Title', 'Revision', 'Verdict', 'Open', 'Unread', links ? 'Reviewer link' : '']
  return { json, text: table([header, ...plans.map((plan) => [...cellsOf(plan), (links && plan.reviewerUrl) || ''])]) }
}

function cellsOf({ path, title, revision, outcome, openThreads, unread, isSession }: ListedPlan): string[] {
  const near = relative(process.cwd(), path) || '.'
  return [
    oneLine(near.startsWith('..') || isAbsolute(near) ? path : near),
    shortLine(title ?? '', maxTitleLength),
    isSession ? 'Session' : String(revision ?? ''),
    outcome?.replaceAll('_', ' ') ?? (isSession ? '' : 'none yet'),
    String(openThreads),
    String(unread),
  ]
}
