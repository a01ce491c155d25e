// A review through the MCP tools alone, by an agent that runs without a terminal.
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { atEnd } from '../../bench/support/cleanup.ts'
import { eventually, passed } from '../containers/steps.ts'
import * as review from './review.ts'
import { checkRecords, inTime, type Stage, setStage } from './stage.ts'

const prompt = 'Get plan.md approved by the team.'

export async function codexWithTools(programs: string): Promise<void> {
  const stage = await setStage('codex', ({ model }) => ({
    '.codex/config.toml': `model_provider = "mock"
approval_policy = "never"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false
analytics.enabled = false

[model_providers.mock]
name = "mock"
base_url = "${model.url}/v1"
wire_api = "responses"
env_key = "ANTHROPIC_API_KEY"
`,
  }))
  await run(stage, join(programs, 'codex'), ['exec', '-m', 'gpt-5.5', prompt], '.codex/sessions')
}

async function run(stage: Stage, program: string, args: string[], transcriptFolder: string): Promise<void> {
  const path = join(stage.project, 'plan.md')
  writeFileSync(path, review.plan)
  const agent = spawn(program, args, { cwd: stage.project, env: stage.env, stdio: ['ignore', 'pipe', 'pipe'] })
  atEnd(() => agent.kill())
  let output = ''
  for (const stream of [agent.stdout, agent.stderr]) {
    stream.on('data', (text) => {
      output += text
    })
  }
  const ended = once(agent, 'exit').then(([code]) => assert.equal(code, 0))
  await inTime(Promise.all([play(stage, path), ended]), () => output)
  await checkRecords(stage, path, transcriptFolder)
}

async function play(stage: Stage, path: string): Promise<void> {
  const { model, page } = stage
  const wait = (): Promise<string> => model.call('mcp__planhouse__wait', { path })
  // Codex does not hold its first request for a server that is slow to start, and knows no such tool until it has.
  const [link] = await eventually(async () => {
    const shared = await model.call('mcp__planhouse__share', { path: 'plan.md' })
    return review.linkPattern.exec(shared) ?? assert.fail(shared)
  }, 2000)
  passed('the model got the reviewer link')
  await review.askQuestion(page, link)
  await review.answerQuestion(stage, path, await wait())

  await review.suggestChange(page)
  await review.decide(page, 'Request changes', 'Take the suggestion.')
  await review.takeSuggestion(stage, path, await wait())
  assert.match(await model.call('mcp__planhouse__share', { path, note: 'Backs off.' }), /Shared revision 2/)

  await review.approveRevision(page)
  assert.match(await wait(), /Approved\./)
  passed('the model learned of the approval')
  await model.finish('The team has approved the plan.')
}
