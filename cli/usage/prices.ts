import { counted } from '../../protocol/counted.ts'
import { Failure } from '../../protocol/errors.ts'
import { isRealDate } from '../../protocol/real-date.ts'
import { modelName } from '../../protocol/usage/field-kinds.ts'
import { priceCommand, type Rates, ratesOf } from '../../protocol/usage/prices.ts'
import type { Store } from '../../server/context.ts'
import { listPrices, setPrice, unsetPrice } from '../../server/usage/prices.ts'
import type { Output } from '../terminal.ts'
import { figures } from './tables.ts'

const headings = ['Input', 'Output', 'Cache read', 'Cache write']
const cellsOf = (rates: Rates): string[] => [rates.input, rates.output, rates.cacheRead, rates.cacheWrite].map(String)

export async function list(store: Store): Promise<Output> {
  const prices = await listPrices(store)
  const used = prices.models.map(({ model, rates, isSetByOwner }) =>
    rates
      ? [model, ...cellsOf(rates), isSetByOwner ? 'set by an owner' : 'list price']
      : [model, '', '', '', '', 'none'],
  )
  const set = prices.set.map((price) => [price.model, ...cellsOf(ratesOf(price)), price.from ?? 'always'])
  const unpriced = prices.models.filter(
    ({ model, unpricedTokens }) => unpricedTokens && !model.endsWith('/unavailable'),
  )
  const sections = [
    used.length > 0
      ? figures(4, [['Model in use', ...headings, 'Price today'], ...used])
      : 'No model has been used yet.',
    set.length > 0 && figures(4, [['Set by an owner', ...headings, 'From'], ...set]),
    'Prices are USD for a million tokens. A cost that wld recorded is never repriced.',
    unpriced.length > 0 &&
      ['Some tokens have no price:', ...unpriced.map(({ model }) => priceCommand(model))].join('\n  '),
  ]
  return { text: sections.filter(Boolean).join('\n\n'), json: prices }
}

type SetFlags = Record<'input' | 'output', string> & Partial<Record<'cacheRead' | 'cacheWrite' | 'from', string>>

export async function set(store: Store, model: string, flags: SetFlags): Promise<Output> {
  const price = {
    model: checkedModel(model),
    from: checkedDay(flags.from) ?? null,
    input: checkedRate('--input', flags.input),
    output: checkedRate('--output', flags.output),
    cacheRead: flags.cacheRead === undefined ? null : checkedRate('--cache-read', flags.cacheRead),
    cacheWrite: flags.cacheWrite === undefined ? null : checkedRate('--cache-write', flags.cacheWrite),
  }
  const repricedProjects = await setPrice(store, price)
  const stated = figures(4, [
    ['', ...headings],
    [price.model, ...cellsOf(ratesOf(price))],
  ])
  return { text: `${stated}\n\n${outcomeOf(repricedProjects)}`, json: { ...price, repricedProjects } }
}

export async function unset(store: Store, name: string, flags: { from?: string }): Promise<Output> {
  const model = checkedModel(name)
  const repricedProjects = await unsetPrice(store, model, checkedDay(flags.from))
  return { text: `The price of ${model} is removed. ${outcomeOf(repricedProjects)}`, json: { model, repricedProjects } }
}

function outcomeOf(projects: number): string {
  if (projects === 0) return 'No project has used a model of that name. "planhouse prices list" shows the names.'
  return `Repriced ${counted(projects, 'project')}. What was exported keeps its price.`
}

function checkedModel(text: string): string {
  const model = text.trim().toLowerCase()
  if (modelName(model)) return model
  throw new Failure('bad_option', `"${text}" is no model's name. "planhouse prices list" shows the names.`)
}

function checkedDay(text: string | undefined): string | undefined {
  if (text === undefined || isRealDate(text)) return text
  throw new Failure('bad_option', `--from must be a date, written as 2030-01-31, not "${text}".`)
}

function checkedRate(flag: string, text: string): number {
  const rate = /^\$?(\d+\.?\d*|\.\d+)$/.exec(text.trim())?.[1]
  if (rate !== undefined && Number(rate) <= 100_000) return Number(rate)
  throw new Failure(
    'bad_option',
    `${flag} must be USD for a million tokens, from 0 to 100000, such as 2.5, not "${text}".`,
  )
}
