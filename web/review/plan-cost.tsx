import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import type { ConsoleApi } from '../../protocol/team/console.ts'
import { send } from '../ui/transport.ts'

/** Shows what the Plan has cost to someone who is signed in and may see that usage, and nothing to anyone else. */
export function PlanCostLink({ planId }: { planId: string }): VNode | null {
  const [text, setText] = useState<string>()
  // The page is whole without it, so a failure is passed over.
  useEffect(() => void costOf(planId).then(setText, () => {}), [planId])
  if (!text) return null
  return (
    <a class="hint" href={`../console?${new URLSearchParams({ plan: planId })}`}>
      {text}
    </a>
  )
}

async function costOf(id: string): Promise<string | undefined> {
  const reply = await send(`../api/console/plan?${new URLSearchParams({ id })}`, {})
  const { plan }: ConsoleApi['GET /plan']['reply'] = await reply.json()
  return plan ? (await import('../../protocol/usage/shown.ts')).costSoFar(plan) : undefined
}
