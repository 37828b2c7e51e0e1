// Finds all that a model needs and this entry lacks, before any weight is copied.
import { FormatError } from '../../index.js';
import { show } from '../../support/values.js';
import { type Graph, isStored, type Node, titleOf, withBodies } from '../graph.js';
import { dtype, type Operator } from '../operators/operator.js';
import { operatorFor, OWN_DOMAIN } from '../operators/table.js';
import { attributesFor } from '../step.js';
import { isDType, typeNamed } from '../types.js';

function attributeFaults(node: Node, { attributes = {} }: Operator): string[] {
  const faults = Object.entries(attributes)
    .filter(([name, { isRequired }]) => isRequired && !node.attributes.has(name))
    .map(([name]) => `without ${name}`);
  for (const [name, value] of node.attributes) {
    if (!Object.hasOwn(attributes, name)) faults.push(`with the attribute ${show(name)}`);
    else if (!attributes[name].accepts(value)) {
      const isType = attributes[name].expected === dtype().expected && typeof value === 'number';
      faults.push(`with ${name} ${isType ? typeNamed(value) : show(value)}`);
    }
  }
  return faults;
}

function inputFaults({ inputs }: Node, { inputs: forms, rest }: Operator): string[] {
  if (!rest && inputs.slice(forms.length).some(Boolean)) return [`with ${inputs.length} inputs`];
  const all = [...forms, ...inputs.slice(forms.length).map(() => rest ?? '?')];
  return all.flatMap((form, place) => (form.endsWith('?') || inputs[place] ? [] : `without input ${place + 1}`));
}

function faultsOf(node: Node): string[] {
  const title = titleOf(node);
  const operator = node.domain === OWN_DOMAIN ? undefined : operatorFor(node);
  if (!operator) return [`${title} (opset ${node.opset})`];
  const faults = [...attributeFaults(node, operator), ...inputFaults(node, operator)];
  const reason = faults.length === 0 && operator.refuse?.(attributesFor(node, operator), node);
  return [...faults, ...(reason ? [reason] : [])].map((fault) => `${title} ${fault}`);
}

function typesOf({ inputs, outputs, constants, nodes }: Graph): string[] {
  const held = nodes.flatMap(({ attributes }) => [...attributes.values()].filter(isStored));
  const declared = [...inputs, ...outputs].filter(({ type }) => type !== '');
  return [...declared, ...constants.values(), ...held].map(({ type }) => type);
}

export function refuseUnsupported(label: string, graph: Graph): void {
  const graphs = withBodies(graph);
  const types = graphs.flatMap(typesOf).filter((type) => !isDType(type));
  const lacks = new Set([
    ...graphs.flatMap(({ nodes }) => nodes.flatMap(faultsOf)),
    ...types.map((type) => `the type ${type || 'undefined'}`),
  ]);
  if (lacks.size > 0) throw new FormatError(`${label} needs what is not supported: ${[...lacks].join('; ')}`);
}
