import { Failure } from '../../protocol/errors.ts'
import type { TextFile } from '../../protocol/plans/bundle.ts'
import type { Author } from '../author.ts'
import { type Binding, findRecord } from '../bindings.ts'
import { recordPlanRun } from '../plan-runs.ts'
import type { LocalPlan, PlanContents } from '../plans/local-plan.ts'
import { sharePlan } from '../plans/share.ts'
import { likelySecrets } from '../redaction/plan.ts'
import { reachableFolders, reachablePath, type Workplace } from './workplace.ts'

export interface Submission {
  title?: string
  /** Says what changed in this revision. */
  note?: string
  /** Stands in for the file's content. */
  text?: string
}

export interface Submitted {
  binding: Binding
  revision: number
  change: 'shared' | 'revised' | 'unchanged'
  contents: PlanContents
  /** The suggestions that this revision carries, and so resolved. */
  resolved: string[]
}

/** Shares a Plan for an agent, or pushes its next revision. It is safe to repeat. */
export async function submitPlan(workplace: Workplace, given: string, submission: Submission): Promise<Submitted> {
  const { context, run } = workplace
  const { title, note, text } = submission
  const path = await reachablePath(workplace, given)
  if (title || note) await refuseSecrets(workplace, [{ path: '', text: [title, note].join('\n') }], 'the title or note')
  const options = {
    title,
    text,
    within: await reachableFolders(workplace),
    beforeUpload: ({ texts }: LocalPlan) => refuseSecrets(workplace, texts, given),
  }
  // A Plan that is already shared stays on its server.
  const server = (await findRecord(context, path)) ? undefined : workplace.server
  const { binding, space, already, contents } = await sharePlan(context, path, { ...options, server, confirmServer })
  const { spaceId, planId, latestRevision } = space
  if (run) await recordPlanRun(context.home, { ...run, server: binding.server, spaceId, planId })
  if (!already && !note) return { binding, revision: latestRevision, change: 'shared', contents, resolved: [] }

  const { revisePlan } = await import('../plans/revise.ts')
  const signedNote = note ? { author: await agentAuthor(workplace), text: note } : undefined
  const { revision, changed, resolved } = await revisePlan(context, path, { ...options, note: signedNote })
  return { binding, revision, change: already ? (changed ? 'revised' : 'unchanged') : 'shared', contents, resolved }
}

/** An agent writes under its user's name, and its words are marked as an agent's. */
export async function agentAuthor({ context }: Workplace): Promise<Author> {
  const { defaultName } = await import('../author.ts')
  return { name: await defaultName(context.cwd), isAgent: true }
}

/** An agent cannot be asked whether it means to send a secret, so there is no way past this. */
export async function refuseSecrets({ context, env }: Workplace, texts: TextFile[], name: string): Promise<void> {
  const secrets = await likelySecrets(texts, context.cwd, env)
  if (secrets.length === 0) return
  const places = secrets.slice(0, 10).map(({ kind, path, line }) => `line ${line}${path && ` of ${path}`} (${kind})`)
  throw new Failure(
    'likely_secret',
    `Nothing was sent, because ${name} seems to hold a secret: ${places.join(', ')}. Put a placeholder there.`,
  )
}

async function confirmServer(server: string, settingsFile: string): Promise<void> {
  throw new Failure(
    'untrusted_server',
    `Only ${settingsFile} names ${server}. To trust it, the user must first share a Plan there from a terminal.`,
  )
}
