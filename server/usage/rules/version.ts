/**
 * Each Project notes the version by which its sums were made, and is summed again when this one differs. Change it with
 * anything that changes what a row adds: a rule, a group or a price.
 */
export const sumsVersion: string = '1'
