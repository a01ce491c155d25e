import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import { explainCode } from '../../../protocol/exporters/codes.ts'
import type { TestResult } from '../../../protocol/exporters/console.ts'
import { useAction } from '../../ui/use-action.tsx'
import { call } from '../api.ts'

interface ConnectionTest {
  button: VNode
  verdict: VNode
  forget(): void
}

export function useConnectionTest(id: string): ConnectionTest {
  const { run, isBusy, failure } = useAction()
  const [result, setResult] = useState<TestResult>()
  const forget = (): void => setResult(undefined)
  const test = async (): Promise<void> => {
    forget()
    setResult(await call('POST /destinations/:id/test', { id }))
  }
  const button = (
    <button type="button" aria-busy={isBusy} onClick={() => run(test)}>
      {isBusy ? 'Testing…' : 'Test connection'}
    </button>
  )
  const verdict = (
    <div class="verdict" role="status">
      {failure ?? (result && <Verdict result={result} />)}
    </div>
  )
  return { button, verdict, forget }
}

function Verdict({ result }: { result: TestResult }): VNode {
  const { ok, project, checked } = result
  return (
    <p class={`notice ${ok ? 'good' : 'bad'}`}>
      <strong>{ok ? 'The connection works.' : 'The test failed.'}</strong>{' '}
      {!result.ok && `${explainCode(result.code)} `}
      {ok && !checked && 'This exporter has no test of its own, so the credentials were not tried.'}
      {project && (
        <>
          The keys open <strong>{project.name}</strong> (<code>{project.id}</code>).
        </>
      )}
    </p>
  )
}
