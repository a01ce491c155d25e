import type { VNode } from 'preact'
import { useEffect, useState } from 'preact/hooks'
import { explainCode } from '../../../protocol/exporters/codes.ts'
import type { Destination, TestResult } from '../../../protocol/exporters/console.ts'
import { useAction } from '../../ui/use-action.tsx'
import { call } from '../api.ts'

interface ConnectionTest {
  button: VNode
  verdict: VNode
  forget(): void
}

export function useConnectionTest(
  id: string,
  destination: Destination | null | undefined,
  reload: () => void,
): ConnectionTest {
  const { run, isBusy, failure } = useAction()
  const [result, setResult] = useState<TestResult>()
  const forget = (): void => setResult(undefined)
  const isWorking = !destination?.problem
  // A failed test makes the destination probe. Once it works again, or stops working, the verdict is out of date.
  useEffect(
    () => setResult((last) => (last?.ok === isWorking ? last : undefined)),
    [isWorking, destination?.lastAttemptAt],
  )
  const test = async (): Promise<void> => {
    forget()
    setResult(await call('POST /destinations/:id/test', { id }))
    reload()
  }
  const button = (
    <button type="button" aria-busy={isBusy} onClick={() => run(test)}>
      {isBusy ? 'Testing…' : 'Test connection'}
    </button>
  )
  const verdict = (
    <div class="verdict" role="status">
      {failure ?? (result && <Verdict result={result} meanings={destination?.hints.codes} />)}
    </div>
  )
  return { button, verdict, forget }
}

function Verdict({ result, meanings }: { result: TestResult; meanings?: Record<string, string> }): VNode {
  const { ok, project, checked } = result
  return (
    <p class={`notice ${ok ? 'good' : 'bad'}`}>
      <strong>{ok ? 'The connection works.' : 'The test failed.'}</strong>{' '}
      {!result.ok && `${explainCode(result.code, meanings)} `}
      {ok && !checked && 'This exporter has no test of its own, so the credentials were not tried.'}
      {project && (
        <>
          The keys open <strong>{project.name}</strong> (<code>{project.id}</code>).
        </>
      )}
    </p>
  )
}
