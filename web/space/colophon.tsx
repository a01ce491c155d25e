import type { ComponentChildren, VNode } from 'preact'
import { Icon } from '../ui/icon.tsx'
import { noun } from './noun.ts'

export function Colophon({ children }: { children?: ComponentChildren }): VNode {
  return (
    <div class="row colophon hint">
      <Icon name="lock" />
      <span class="grow">Decrypted in this browser. The server cannot read this {noun} or its comments.</span>
      {children}
    </div>
  )
}
