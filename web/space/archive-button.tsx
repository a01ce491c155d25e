import type { VNode } from 'preact'
import { loadModule } from '../ui/transport.ts'
import { useAction } from '../ui/use-action.tsx'
import type { OpenSpace } from './open-space.ts'

export function ArchiveButton({ space }: { space: OpenSpace }): VNode {
  const { run, isBusy, failure } = useAction()
  const save = async (): Promise<void> => (await loadModule(() => import('./save-archive.ts'))).saveArchive(space)
  return (
    <>
      <button type="button" aria-busy={isBusy} onClick={() => run(save)}>
        Download archive
      </button>
      {failure}
    </>
  )
}
