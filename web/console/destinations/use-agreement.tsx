import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { describeAffected, grownNotice } from '../../../protocol/exporters/affected.ts'
import type { Affected, Grown, Stopped } from '../../../protocol/exporters/console.ts'

interface Agreement {
  /** What the owner is shown. Send it with the request. */
  agreed: Affected
  warning: VNode
  /** Tells whether the request went through. If it did not, the warning now shows the larger counts. */
  isDone<Result extends Stopped>(reply: Result | Grown): reply is Result
}

/** For a dialog that ends consent. Its counts stay as they were shown, so that a click cannot agree to more. */
export function useAgreement(atOpening: Affected, isPartial: boolean): Agreement {
  const [shown, setShown] = useState({ agreed: atOpening, isPartial, hasGrown: false })
  const text = describeAffected(shown.agreed, shown.isPartial)
  return {
    agreed: shown.agreed,
    warning: shown.hasGrown ? (
      <p class="notice warn" role="alert">
        <strong>{grownNotice}</strong> {text}
      </p>
    ) : (
      <p>{text}</p>
    ),
    isDone<Result extends Stopped>(reply: Result | Grown): reply is Result {
      if ('grown' in reply) setShown({ agreed: reply.grown, isPartial: false, hasGrown: true })
      return !('grown' in reply)
    },
  }
}
