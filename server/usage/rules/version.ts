/**
 * Each Project notes the version by which its sums were made, and is summed again when this one differs. Change it with
 * anything that changes what a row adds: a rule, a group or the version of the published price list.
 */
export const sumsVersion: string = 'rules 2, genai-prices 0.4.3'
