import type { VNode } from 'preact'
import { Icon } from './icon.tsx'

/** A name that the server vouches for. No typed name can look like this, whatever its letters. */
export function VerifiedName({ name }: { name: string }): VNode {
  return (
    <span class="badge info verified" title="Signed in under this name">
      <Icon name="shield" />
      <bdi>{name}</bdi> <small>verified</small>
    </span>
  )
}
