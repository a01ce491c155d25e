// What every scenario needs: a server, a laptop with nothing of the user's on it, a model, and a reviewer's browser.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { chromium, type Page } from 'playwright-core'
import { atEnd, tempFolder } from '../../bench/support/cleanup.ts'
import { runCommand, startServer } from '../../bench/support/server.ts'
import { findRecord } from '../../client/bindings.ts'
import { readPlanRuns } from '../../client/plan-runs.ts'
import { launchOptions } from '../browser-options.ts'
import { passed } from '../containers/steps.ts'
import { type ScriptedModel, startModel } from './model.ts'

export interface Stage {
  model: ScriptedModel
  page: Page
  project: string
  /** All the variables that the agent gets. */
  env: Record<string, string> & { HOME: string; PLANHOUSE_HOME: string }
}

/** `settings` gives the files that the agent's home holds before `planhouse setup` runs. */
export async function setStage(agent: string, settings: (stage: Stage) => Record<string, string>): Promise<Stage> {
  const server = await startServer({}, ['--no-exporters'])
  const [home, project, model] = [tempFolder(), tempFolder(), await startModel()]
  const env = {
    HOME: home,
    PLANHOUSE_HOME: join(home, '.planhouse'),
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    LANG: 'C.UTF-8',
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: 'no-key-is-needed-for-the-scripted-model',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_AUTOUPDATER: '1',
  }
  const browser = await chromium.launch(launchOptions())
  atEnd(() => browser.close())
  const stage = { model, project, env, page: await browser.newPage({ viewport: { width: 1400, height: 900 } }) }
  for (const [path, text] of Object.entries(settings(stage))) {
    mkdirSync(dirname(join(home, path)), { recursive: true })
    writeFileSync(join(home, path), text)
  }
  execFileSync('git', ['init', '--quiet'], { cwd: project, env })
  await runCommand(['setup', agent, '--yes', '--server', server.url], env)
  return stage
}

export function claudeSettings({ project, env }: Stage): Record<string, string> {
  const state = {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [env.ANTHROPIC_API_KEY?.slice(-20)] },
    projects: { [project]: { hasTrustDialogAccepted: true } },
  }
  return {
    '.claude.json': JSON.stringify(state),
  }
}

/** Fails with what the agent has shown if the review stalls. */
export async function inTime(review: Promise<unknown>, shown: () => string): Promise<void> {
  const late = sleep(180_000, undefined, { ref: false }).then(() => assert.fail('The review has stalled.'))
  await Promise.race([review, late]).catch((error) => {
    console.error(shown())
    throw error
  })
}

export async function checkRecords({ model, env }: Stage, path: string, transcriptFolder: string): Promise<void> {
  const capability = (await findRecord({ home: env.PLANHOUSE_HOME }, path))?.maintainerCapability
  const folder = join(env.HOME, transcriptFolder)
  const transcripts = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((it) => it.endsWith('.jsonl'))
  const texts = [...model.heard, ...transcripts.map((name) => readFileSync(join(folder, name), 'utf8'))]
  assert(capability && transcripts.length > 0 && texts.every((text) => !text.includes(capability)))
  passed('neither the model nor a transcript has the maintainer link')
  // Claude Code lists a skill with its description, and Codex with its file.
  assert(model.heard.some((request) => /Put a plan or design|planhouse\/SKILL\.md/.test(request)))
  passed('the model was offered the skill')
  const [run, ...others] = await readPlanRuns(env.PLANHOUSE_HOME)
  assert(run && others.length === 0 && transcripts.some((name) => name.includes(run.sessionId)))
  passed(`the Plan is joined to its run of ${run.source}`)
}
