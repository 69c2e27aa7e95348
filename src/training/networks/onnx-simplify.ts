import type { onnx as Onnx } from 'onnx-proto';

// ONNX Runtime spends a few microseconds on each node, which is most of a call on one token. Its own optimizer takes
// longer than a short recording does, so graphs are simplified once, on export.

/** Returns the nodes that the outputs depend on, each computed once. `outputs` maps each output's name to its value's. */
export function simplifyNodes(nodes: readonly Onnx.INodeProto[], outputs: Map<string, string>): Onnx.INodeProto[] {
  const outputNodes = [...outputs].map(([name, value]) => ({ opType: 'Identity', input: [value], output: [name] }));
  return removeIdentities(removeUnusedNodes(mergeDuplicateNodes([...nodes, ...outputNodes]), outputs.keys()));
}

function mergeDuplicateNodes(nodes: Onnx.INodeProto[]): Onnx.INodeProto[] {
  const firstNodes = new Map<string, Onnx.INodeProto>();
  const newNames = new Map<string, string>();
  return nodes.map(({ input, output, ...operation }) => {
    const node = { ...operation, input: input!.map((name) => newNames.get(name) ?? name), output };
    const first = firstNodes.getOrInsert(JSON.stringify([operation, node.input]), node);
    output!.forEach((name, index) => newNames.set(name, first.output![index]));
    return node;
  });
}

function removeUnusedNodes(nodes: Onnx.INodeProto[], outputNames: Iterable<string>): Onnx.INodeProto[] {
  const usedNames = new Set(outputNames);
  return nodes
    .toReversed()
    .filter(({ input, output }) => {
      const isUsed = output!.some((name) => usedNames.has(name));
      if (isUsed) for (const name of input!) usedNames.add(name);
      return isUsed;
    })
    .reverse();
}

/** An `Identity` copies its input, so the node that computes the input takes the name of the output. */
function removeIdentities(nodes: Onnx.INodeProto[]): Onnx.INodeProto[] {
  const identities = nodes.filter(({ opType }) => opType === 'Identity');
  const newNames = new Map(identities.map(({ input, output }) => [input![0], output![0]]));
  const rename = (names: string[]): string[] => names.map((name) => newNames.get(name) ?? name);
  return nodes
    .map((node) => ({ ...node, input: rename(node.input!), output: rename(node.output!) }))
    .filter(({ input, output }) => input[0] !== output[0]);
}
