import type { VNode } from 'preact'

/** Shown over plain HTTP, where the script that handles the key could have been changed on its way. */
export function UnprotectedNotice(): VNode | null {
  if (isSecureContext) return null
  return (
    <p class="notice warn">
      <strong>This connection is unprotected.</strong> Over plain HTTP, someone on the network could alter this page and
      read what it shows. Use it only on a network that you trust.
    </p>
  )
}
