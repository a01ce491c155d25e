import { judge, oneApproval } from '../../protocol/review/approval-rule.ts'
import { outcomeOf } from '../../protocol/review/verdicts.ts'
import { readConnection } from '../connection.ts'
import type { ClientContext } from '../context.ts'
import type { ReviewState } from '../plans/review.ts'

export type VerdictRule = (state: ReviewState) => 'approved' | 'changes_requested' | undefined

/**
 * The one rule for when an agent may go on, or must revise. Anyone with a link may request changes. But the agent can
 * read its own link, so on a connected laptop an approval must be one that the server vouches for.
 */
export async function verdictRuleFor({ home }: ClientContext): Promise<VerdictRule> {
  const isConnected = Boolean(await readConnection(home))
  return (state) => {
    const decision = outcomeOf(state.verdicts)
    if (decision === 'request_changes') return 'changes_requested'
    return (isConnected ? judge(state, oneApproval).passed : decision) ? 'approved' : undefined
  }
}
