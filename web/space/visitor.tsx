import type { VNode } from 'preact'
import { readReply } from '../../protocol/plans/client.ts'
import { Visitor } from '../../protocol/plans/replies.ts'
import { goSignIn } from '../ui/sign-in.ts'
import { send } from '../ui/transport.ts'
import { Observable, useStore } from './store.ts'

/** Who is signed in in this browser. Another tab can change that at any time. */
class VisitorStore extends Observable {
  person: Visitor['person']
  hasProvider = false

  /** Never rejects: a link works without a sign-in, and the page then asks for a name. */
  async refresh(): Promise<void> {
    try {
      const { person, hasProvider } = await readReply('', await send('../api/visitor', {}), Visitor)
      if (person?.id === this.person?.id && hasProvider === this.hasProvider) return
      Object.assign(this, { person, hasProvider })
      this.notify()
    } catch {}
  }
}

export const visitor = new VisitorStore()

export function SignInButton({ class: className }: { class?: string }): VNode | false {
  useStore(visitor)
  return (
    visitor.hasProvider &&
    !visitor.person && (
      <button type="button" class={className} onClick={() => goSignIn('..')}>
        Sign in
      </button>
    )
  )
}
