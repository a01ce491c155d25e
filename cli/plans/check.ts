import { checkPlan } from '../../client/plans/check.ts'
import { counted } from '../../protocol/counted.ts'
import { markdownName } from '../../protocol/plans/bundle.ts'
import { clientContext } from '../client-context.ts'
import { type Output, oneLine, printNote } from '../terminal.ts'
import { type RuleFlags, ruleOf } from './rule-flags.ts'

export async function check(paths: [string, ...string[]], flags: RuleFlags): Promise<Output> {
  const { local, ...result } = await checkPlan(clientContext(), paths, flags, ruleOf(flags))
  const { passed, reasons, approvals } = result
  for (const { path, reason } of local.contents.leftOut.filter(({ path }) => markdownName.test(path))) {
    printNote(`${oneLine(path)} is no part of the Plan (${reason}), so no approval covers it.`)
  }
  const lines = [
    passed ? `Passed, with ${counted(approvals.length, 'verified approval')}.` : 'Not passed.',
    ...reasons.map((reason) => `- ${oneLine(reason)}`),
    ...approvals.map(({ name, revision }) => `${name} approved revision ${revision}.`),
  ]
  return { text: lines.join('\n'), json: result, exitCode: passed ? 0 : 2 }
}
