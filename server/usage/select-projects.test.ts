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

test("a checkout's name also selects wld's spelling of it", () => {
  const spelled = ['my.app', 'my_app', 'my-app'].map((name) => ({ ...projects[1], id: name, name }))
  expect(selectProjects(spelled, people, { project: ['My.App'] }).map(({ id }) => id)).toEqual(['my.app', 'my_app'])
})

test('a name that nothing has had is refused', () => {
  expect(() => idsFor({ project: ['shop', 'typo'] })).toThrow('no project "typo"')
  expect(() => idsFor({ person: 'Cy' })).toThrow('no person "Cy"')
})
