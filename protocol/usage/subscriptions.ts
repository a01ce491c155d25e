/** A source that is paid for by a flat fee, so that what its requests would cost at list price is no Spend. */
export interface Subscription {
  source: string
  /** Null means the whole team. */
  personId: string | null
}

export function isBySubscription(
  subscriptions: Subscription[],
  project: { source: string; personId: string },
): boolean {
  return subscriptions.some(
    ({ source, personId }) => source === project.source && (personId ?? project.personId) === project.personId,
  )
}
