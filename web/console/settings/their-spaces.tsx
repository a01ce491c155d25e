import type { VNode } from 'preact'
import { freezeMeaning, maintainerRevocationLimits } from '../../../protocol/team/spaces.ts'
import { formatTime } from '../../ui/time.tsx'
import { call } from '../api.ts'
import { Tick } from '../form.tsx'
import { counted } from '../format.ts'
import { useLoad } from '../use-load.tsx'

/** The part of the form for removing a person that is about the spaces that they shared or pushed to. */
export function TheirSpaces({ personId }: { personId: string }): VNode {
  const { value, notice } = useLoad(() => call('GET /people/:id/spaces', { id: personId }))
  return (
    <>
      {notice}
      {value && value.spaces.length > 0 && (
        <>
          <p>
            They shared or pushed to {counted(value.spaces.length, 'space')}, which a maintainer link still lets them
            read, change and delete.
          </p>
          <ul class="points" aria-label="Their spaces">
            {value.spaces.map(({ id, isSharer, frozenAt, updatedAt }) => (
              <li key={id}>
                <code>{id}</code>
                <br />
                <span class="hint">
                  {isSharer ? 'Shared' : 'Pushed to'} · last write {formatTime(updatedAt)}
                  {frozenAt && ' · frozen'}
                </span>
              </li>
            ))}
          </ul>
          <Tick name="freeze" title="Freeze each">
            {freezeMeaning}
          </Tick>
          <Tick name="revoke" title="Revoke their maintainer links">
            {maintainerRevocationLimits}
          </Tick>
        </>
      )}
      <p class="hint">Their reviewer links to Plans keep working, unless this server requires a sign-in for those.</p>
    </>
  )
}
