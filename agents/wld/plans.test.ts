import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { findWldBinding } from './plans.ts'

const planId = 'team/7'
const shared = {
  collaborationState: 'remote_canonical',
  collaborationServerUrl: 'https://plans.example',
  collaborationSpaceId: 'space',
}
const binding = { server: 'https://plans.example', spaceId: 'space' }
const project = '.wld/projects/0b9d6a52-0c1f-4f0e-9d55-3f3c1d1f7a10'
const newestRecord = `${project}/plans/epic/tide/plan.wld.json`
const checkoutRecord = 'repo/.wld/internal/controller/plans/team%2F7.json'
const legacyRecord = `${project}/internal/legacy/repository/${'a'.repeat(64)}/controller/plans/team%2F7.json`
const plan = 'repo/docs/plans/tide.md'

function find(files, path = plan, frontMatter = { planId }) {
  const home = mkdtempSync(join(tmpdir(), 'wld-plans-'))
  onTestFinished(() => rmSync(home, { recursive: true }))
  for (const [name, content] of Object.entries({ 'repo/.git/HEAD': '', ...files })) {
    mkdirSync(dirname(join(home, name)), { recursive: true })
    writeFileSync(join(home, name), typeof content === 'string' ? content : JSON.stringify(content))
  }
  return findWldBinding(join(home, '.wld'), join(home, path), frontMatter)
}

test("August's wld keeps the binding in the front matter", () => {
  expect(find({}, plan, { planId, ...shared })).toEqual(binding)
  expect(find({})).toBeUndefined()
})

test('wld 0.14 keeps it in the primary checkout, for a linked worktree too', () => {
  const files = { [checkoutRecord]: { planId, state: shared }, 'fix/.git': 'gitdir: ../repo/.git/worktrees/fix\n' }
  expect(find(files)).toEqual(binding)
  expect(find(files, 'fix/docs/plans/tide.md')).toEqual(binding)
  expect(find(files, plan, { planId: 'another' })).toBeUndefined()
})

test('the newest wld keeps it beside the Plan, and a copy in the checkout is found by its id', () => {
  const files = { [newestRecord]: { planId, controller: shared }, [`${project}/plans/other/plan.wld.json`]: '{"pla' }
  expect(find(files, `${project}/plans/epic/tide/context.md`, {})).toEqual(binding)
  expect(find(files)).toEqual(binding)
  expect(find(files, plan, {})).toBeUndefined()
})

test('a record that the newest wld has moved is found', () => {
  expect(find({ [legacyRecord]: { planId, state: shared } })).toEqual(binding)
})

test('a newer record that says "not shared" overrides what an older wld left', () => {
  expect(find({ [checkoutRecord]: { planId, state: {} } }, plan, { planId, ...shared })).toBeUndefined()
  expect(find({ [newestRecord]: { planId, controller: {} }, [legacyRecord]: { state: shared } })).toBeUndefined()
})

test("a Plan's own damaged record is named, and is not taken for an unshared Plan", () => {
  expect(() => find({ [checkoutRecord]: '{"sta' })).toThrow('team%2F7.json')
})
