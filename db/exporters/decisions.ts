import type { ClearedBlocks } from '../../protocol/exporters/outbox.ts'

/** The entries of the decision record that concern a destination. Their `subject` is its id. */
export type DestinationDecision = { subject: string } & (
  | { kind: 'destination_revoked' }
  /** The owner pointed it at another place. */
  | { kind: 'destination_moved' }
  /** The owner gave it a new address of the same place. */
  | { kind: 'destination_readdressed' }
  | { kind: 'destination_credentials_saved' }
  | { kind: 'destination_names_changed'; sendNames: boolean }
  | { kind: 'destination_projects_approved'; projectIds: string[]; since: string | null }
  | { kind: 'destination_projects_withdrawn'; projectIds: string[] }
)

export type ExportDecision =
  | DestinationDecision
  | { kind: 'project_cleared_on_laptop'; subject: string; blocks: ClearedBlocks }
  /** A package was approved, replaced or removed. */
  | { kind: 'exporter_changed'; subject: string }
  /** The subject is the new public key. */
  | { kind: 'sidecar_key_replaced'; subject: string }
  /**
   * Version 0.1 kept no trace of what it revoked or removed, so its upgrade lists what was left: the target of each
   * destination, the highest target that it had ever had, and the packages.
   */
  | { kind: 'exports_listed'; subject: ''; targets: Record<string, number>; lastTarget: number; exporters: string[] }
