import type { DataSource } from '../model/data-source.ts'
import type { Routes } from '../server/route.ts'

/** Creates the routes that read topics and dead letters. */
export function createTopicRoutes(getSource: () => DataSource): Routes {
  return {
    'GET /api/topics': () => getSource().listTopics(),
    'GET /api/topic/records': (request) =>
      getSource().readRecords(
        request.requireText('name'),
        {
          partition: request.getInteger('partition'),
          offset: request.getInteger('offset'),
          key: request.getText('key'),
          cursor: request.getText('cursor'),
        },
        request.signal,
      ),
    'GET /api/dead-letters': (request) =>
      getSource().readDeadLetters(
        {
          node: request.getText('node'),
          code: request.getText('code'),
          topic: request.getText('topic'),
          cursor: request.getText('cursor'),
        },
        request.signal,
      ),
  }
}
