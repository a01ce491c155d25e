import type { PlanSource } from '../../client/plans/check.ts'
import { Failure } from '../../protocol/errors.ts'
import type { ApprovalRule } from '../../protocol/review/approval-rule.ts'

/** The options of `check`, which `pull --wait` takes too. */
export interface RuleFlags extends PlanSource {
  approvals?: string
  require?: string[]
  resolved?: boolean
}

export function hasRuleFlags({ link, server, approvals, require, resolved }: RuleFlags): boolean {
  return [link, server, approvals, require, resolved].some((value) => value !== undefined)
}

/** An empty value is refused, because in CI it comes from a variable that is not set. */
export function ruleOf({ approvals = '1', require: required = [], resolved = false }: RuleFlags): ApprovalRule {
  if (!/^\d{1,6}$/.test(approvals)) throw new Failure('bad_option', '--approvals takes a whole number, such as 2.')
  if (required.some((person) => !person.trim())) {
    throw new Failure('bad_option', "--require takes a person's email, name or id, and one of its values is empty.")
  }
  return { approvals: Number(approvals), required, resolved }
}
