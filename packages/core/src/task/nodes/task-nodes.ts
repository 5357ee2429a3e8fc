import type { TaskScope } from '../scope.ts'
import { Children, type TaskNode } from './node.ts'
import { ProcessorNode } from './processor-node.ts'
import { SinkNode } from './sink-node.ts'
import { TracedProcessorNode, TracedSinkNode } from './traced-nodes.ts'

/** Builds and connects the nodes of one task, and initializes and closes its processors in order. */
export class TaskNodes {
  readonly sinks: SinkNode[] = []
  /** The children of each source and processor, by its name. */
  readonly children: Map<string, Children> = new Map()
  private readonly processors: ProcessorNode[] = []
  private readonly scope: TaskScope

  constructor(scope: TaskScope) {
    this.scope = scope
    const { nodes: plans } = scope.options.plan
    const nodes = new Map<string, TaskNode>()
    const { children } = this
    for (const plan of plans) {
      if (plan.kind === 'source') {
        children.set(plan.name, new Children(plan.name, scope))
      } else if (plan.kind === 'processor') {
        const node = new (scope.tracer ? TracedProcessorNode : ProcessorNode)(plan, scope)
        this.processors.push(node)
        nodes.set(plan.name, node)
        children.set(plan.name, node.children)
      } else {
        const node = new (scope.tracer ? TracedSinkNode : SinkNode)(plan, scope)
        this.sinks.push(node)
        nodes.set(plan.name, node)
      }
    }
    for (const plan of plans) {
      if (plan.kind === 'sink') continue
      for (const name of plan.children) children.get(plan.name)!.add(nodes.get(name)!)
    }
  }

  /** Initializes each processor after the previous one has completed its `init`. */
  init(): void {
    // What a processor forwards in its init waits for the init of the child.
    for (const node of this.processors) node.block()
    this.initFrom(0)
  }

  /** Closes every processor. It throws, or rejects, with the first error. */
  close(): void | Promise<void> {
    return this.closeFrom(0, [])
  }

  private initFrom(startIndex: number): void {
    for (let index = startIndex; index < this.processors.length; index++) {
      const node = this.processors[index]!
      const onComplete = (): void => {
        this.releaseAfterInit(node)
        this.initFrom(index + 1)
      }
      if (!node.init(onComplete)) return
      this.releaseAfterInit(node)
    }
  }

  private releaseAfterInit(node: ProcessorNode): void {
    node.unblock()
    this.scope.sequencer.runReady()
  }

  private closeFrom(startIndex: number, errors: unknown[]): void | Promise<void> {
    for (let index = startIndex; index < this.processors.length; index++) {
      try {
        const closing = this.processors[index]!.close()
        if (closing) return closing.catch((error) => errors.push(error)).then(() => this.closeFrom(index + 1, errors))
      } catch (error) {
        errors.push(error)
      }
    }
    if (errors.length > 0) throw errors[0]
  }
}
