import type { ComponentChildren, VNode } from 'preact'
import { Brand } from './icon.tsx'
import { UnprotectedNotice } from './unprotected.tsx'

/** A page with one task and no menu. */
export function Sheet({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <main class="sheet stack">
      <Brand />
      <h1>{title}</h1>
      <UnprotectedNotice />
      {children}
    </main>
  )
}
