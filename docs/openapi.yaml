openapi: 3.1.0
info:
  title: errand serve
  version: "1"
  description: Conversations with errand over HTTP. server.md explains the events and the limits.
servers:
  - url: http://127.0.0.1:4747
security:
  - bearer: []

paths:
  /sessions:
    post:
      operationId: beginSession
      summary: Begin a conversation, with a workspace of its own
      responses:
        "201":
          description: It is saved, and waits for a message.
          content:
            application/json:
              schema: { type: object, required: [id], properties: { id: { type: string } } }
        "400": { $ref: "#/components/responses/Invalid" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "429": { $ref: "#/components/responses/TooMany" }
    get:
      operationId: listSessions
      summary: List the conversations that a server began in this checkout
      responses:
        "200":
          description: The latest first.
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  required: [id, title, turns, updatedAt]
                  properties:
                    id: { type: string }
                    title: { type: string, description: The first message. }
                    turns: { type: integer }
                    updatedAt: { type: string, format: date-time }
        "401": { $ref: "#/components/responses/Unauthorized" }

  /sessions/{id}:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: getSession
      summary: Tell what a conversation is doing
      responses:
        "200":
          description: Its state now.
          content:
            application/json:
              schema:
                type: object
                required: [id, title, busy, waiting, permission, spend, lastEventId]
                properties:
                  id: { type: string }
                  title: { type: string }
                  busy: { type: boolean }
                  waiting: { type: integer, description: Messages that wait their turn. }
                  permission: { oneOf: [{ $ref: "#/components/schemas/PermissionRequest" }, { type: "null" }] }
                  spend: { $ref: "#/components/schemas/Spend" }
                  lastEventId: { type: integer }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/Unknown" }
        "409": { $ref: "#/components/responses/Conflict" }
        "429": { $ref: "#/components/responses/TooMany" }
    delete:
      operationId: deleteSession
      summary: Stop a conversation, and delete it with its change
      responses:
        "204": { description: "It is gone, and its streams have ended." }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/Unknown" }
        "409": { $ref: "#/components/responses/Conflict" }

  /sessions/{id}/messages:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: sendMessage
      summary: Start a turn, or queue one
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [text]
              properties: { text: { type: string, minLength: 1, maxLength: 200000 } }
      responses:
        "202":
          description: The turn's number, which its turn_start and turn_end events carry.
          content:
            application/json:
              schema: { type: object, required: [turn], properties: { turn: { type: integer } } }
        "400": { $ref: "#/components/responses/Invalid" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/Unknown" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "429": { $ref: "#/components/responses/TooMany" }

  /sessions/{id}/events:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: followEvents
      summary: Follow the events, from the beginning or after Last-Event-ID
      parameters:
        - { name: Last-Event-ID, in: header, schema: { type: integer, minimum: 0 } }
      responses:
        "200":
          description: Server-sent events. Each has an id, and as its data one Event in JSON.
          content:
            text/event-stream:
              schema: { type: string }
        "400": { $ref: "#/components/responses/Invalid" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/Unknown" }
        "409": { $ref: "#/components/responses/Conflict" }
        "429": { $ref: "#/components/responses/TooMany" }

  /sessions/{id}/permissions/{request}:
    parameters:
      - { $ref: "#/components/parameters/Id" }
      - { name: request, in: path, required: true, description: The permission_request's id., schema: { type: string } }
    post:
      operationId: answerPermission
      summary: Answer a permission request, within 60 seconds
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [answer]
              properties: { answer: { enum: [allow, always, deny, never] } }
      responses:
        "204": { description: The answer is taken. }
        "400": { $ref: "#/components/responses/Invalid" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/Unknown" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "429": { $ref: "#/components/responses/TooMany" }

  /sessions/{id}/cancel:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      operationId: cancelTurn
      summary: Stop the turn, keeping what is done, and drop the messages that wait
      responses:
        "202":
          description: If a turn was running, its turn_end follows.
          content:
            application/json:
              schema:
                type: object
                required: [cancelled, dropped]
                properties: { cancelled: { type: boolean }, dropped: { type: integer } }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/Unknown" }
        "409": { $ref: "#/components/responses/Conflict" }
        "429": { $ref: "#/components/responses/TooMany" }

  /sessions/{id}/diff:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      operationId: getDiff
      summary: Get the change after the last finished step
      responses:
        "200":
          description: A patch for git apply, without protected files or secrets. It is empty when nothing is changed.
          content:
            text/x-diff:
              schema: { type: string }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/Unknown" }
        "409": { $ref: "#/components/responses/Conflict" }
        "429": { $ref: "#/components/responses/TooMany" }

components:
  securitySchemes:
    bearer: { type: http, scheme: bearer, description: The value of ERRAND_SERVER_TOKEN. }
  parameters:
    Id: { name: id, in: path, required: true, schema: { type: string } }
  responses:
    Invalid:
      description: The body or a header is malformed.
      content: { application/json: { schema: { $ref: "#/components/schemas/Error" } } }
    Unauthorized:
      description: The token is missing or wrong.
      content: { application/json: { schema: { $ref: "#/components/schemas/Error" } } }
    Unknown:
      description: There is no such conversation, or no such open request.
      content: { application/json: { schema: { $ref: "#/components/schemas/Error" } } }
    Conflict:
      description: It is open in another process, is about another checkout, or would be a second one with no sandbox.
      content: { application/json: { schema: { $ref: "#/components/schemas/Error" } } }
    TooLarge:
      description: The body is over 1 MiB, or the text over 200,000 characters.
      content: { application/json: { schema: { $ref: "#/components/schemas/Error" } } }
    TooMany:
      description: Too many conversations are in use, messages wait, or streams are open.
      content: { application/json: { schema: { $ref: "#/components/schemas/Error" } } }
  schemas:
    Error:
      type: object
      required: [error]
      properties: { error: { type: string, description: "What is wrong, and the fix." } }
    Spend:
      type: object
      required: [input, cached, output, requests]
      properties:
        input: { type: integer, description: "Tokens, cached ones included." }
        cached: { type: integer }
        output: { type: integer }
        requests: { type: integer }
        cost: { type: number, description: US dollars. Absent when a price is unknown. }
    PermissionRequest:
      type: object
      required: [id, question]
      properties:
        id: { type: string }
        question:
          type: object
          required: [kind, subject, reason]
          properties:
            kind: { enum: [command, tool, file, host] }
            subject: { type: string, description: The whole command line or the tool's name. }
            reason: { type: string }
    Event:
      description: Later versions may add types and fields, which a client should pass over.
      type: object
      required: [type]
      oneOf:
        - required: [turn, text]
          properties: { type: { enum: [queued, turn_start] }, turn: { type: integer }, text: { type: string } }
        - required: [turn]
          properties: { type: { const: dropped }, turn: { type: integer } }
        - required: [delta]
          properties: { type: { const: text }, delta: { type: string } }
        - required: [call, label]
          properties: { type: { const: tool_call }, call: { type: object }, label: { type: string } }
        - required: [id, name, text, isError]
          properties:
            type: { const: tool_result }
            id: { type: string }
            name: { type: string }
            text: { type: string }
            isError: { type: boolean }
        - allOf: [{ $ref: "#/components/schemas/PermissionRequest" }]
          properties: { type: { const: permission_request } }
        - required: [id, answer]
          properties:
            type: { const: permission_answer }
            id: { type: string }
            answer: { enum: [allow, always, deny, never, lapsed] }
        - required: [outcome, diff]
          properties: { type: { const: outcome }, outcome: { type: object }, diff: { type: string } }
        - required: [turn, conclusion, spend]
          properties:
            type: { const: turn_end }
            turn: { type: integer }
            conclusion: { enum: [verified, unverified, checks_failed, partial, blocked, no_change, error] }
            spend: { $ref: "#/components/schemas/Spend" }
        - description: The run's other events, as in a transcript.
          properties:
            type:
              not:
                enum:
                  [
                    queued,
                    turn_start,
                    dropped,
                    text,
                    tool_call,
                    tool_result,
                    permission_request,
                    permission_answer,
                    outcome,
                    turn_end,
                  ]
