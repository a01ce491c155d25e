import { expect, test } from 'vitest'
import { selectProjects } from './select-projects.ts'

const people = [
  { id: 'ada', name: 'Ada' },
  { id: 'ben', name: 'Ben' },
]
const projects = [
  { id: 'one', name: 'Shop', formerNames: ['till', 'api'], personId: 'ada' },
  { id: 'two', name: 'shop', formerNames: [], personId: 'ben' },
  { id: 'three', name: 'api', formerNames: [], personId: 'ben' },
]
const idsFor = (query) => selectProjects(projects, people, query).map(({ id }) => id)

test.each([
  [{}, ['one', 'two', 'three']],
  [{ project: ['SHOP'] }, ['one', 'two']],
  [{ project: ['Till', 'three'] }, ['one', 'three']],
  [{ project: ['api'] }, ['three']],
  [{ project: ['shop'], person: 'BEN' }, ['two']],
])('%j selects %j', (query, ids) => expect(idsFor(query)).toEqual(ids))

test.each([
  ['My.App', ['my.app', 'my_app']],
  ['c++ (old)', ['c____old_']],
  ['商店', ['商店']],
])("the name %s selects wld's spelling of it too, and no other name", (name, ids) => {
  const names = ['my.app', 'my_app', 'my-app', 'c____old_', '商店', '日記']
  const spelled = names.map((it) => ({ ...projects[1], id: it, name: it }))
  expect(selectProjects(spelled, people, { project: [name] }).map(({ id }) => id)).toEqual(ids)
})

test('a name that nothing has had is refused', () => {
  expect(() => idsFor({ project: ['shop', 'typo'] })).toThrow('no project "typo"')
  expect(() => idsFor({ person: 'Cy' })).toThrow('no person "Cy"')
})
