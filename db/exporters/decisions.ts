/** The entries of the decision record that concern exports. `subject` is the destination's id. */
export type ExportDecision = { kind: 'destination_revoked'; subject: string }
