import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);globalThis.__heapIsSet??=(require("node:v8").setFlagsFromString("--semi-space-growth-factor=1"),true);
import{a as M,e as W}from"./chunk-W52HGKR3.js";import{c as D,d as q}from"./chunk-Y42YF77C.js";import{b as L}from"./chunk-AUCZSLWV.js";import{e as S}from"./chunk-P5DF3U3M.js";import{a as C,d as F}from"./chunk-XYA2IDSX.js";import{g as P}from"./chunk-ZYAQR3MR.js";import{c as j,d as A}from"./chunk-HGU4UWAI.js";import{b as R}from"./chunk-XU6RG7OR.js";import{a as I,b as N}from"./chunk-UHT7DUTG.js";import{a as h}from"./chunk-6JMQC6T7.js";import{a as ee,e as x}from"./chunk-BR5D3IKO.js";import{a as G,c as U}from"./chunk-MSUBI4PZ.js";import{b as y}from"./chunk-L2BNUF6X.js";import{a as E}from"./chunk-RKNQUB5R.js";import{a as b,c as O}from"./chunk-YS5ILF2H.js";import{e as Z}from"./chunk-6FP56TAM.js";import{lstatSync as le,mkdirSync as ue,writeFileSync as pe}from"node:fs";import{dirname as J,join as de}from"node:path";var K=Z(ee(),1);var te="${{ github.event.pull_request && github.event.repository.default_branch || '' }}",k="ERRAND_TOKEN",re=`    permissions:
      contents: write # push the branch
      issues: write # comment, and take the label off
      pull-requests: write # open the pull request
      actions: read # read the logs of failing CI jobs
      checks: read # read what other services report on a pull request
      statuses: read # the same, for services that use commit statuses
`,se=`    permissions:
      contents: read # check out; errand itself uses ${k}
`,oe=10;function H(t){let{action:e,model:s,secret:r,urlVariable:o,policy:n,workingDirectory:i,toolchains:a,isGitea:c}=t,[d,m]=[n.trigger.label,n.trigger.phrase].map(g=>`'${g.replaceAll("'","''")}'`),u={model:s,...r&&{api_key:`\${{ secrets.${r} }}`},...o&&{base_url:`\${{ vars.${o} }}`},...c&&{github_token:`\${{ secrets.${k} }}`},prompt:"${{ inputs.prompt }}",...i!=="."&&{working_directory:i}},p=["      # A review gets the default branch too, since errand fetches the pull request itself.",T({uses:"actions/checkout@v7",with:{ref:te,"persist-credentials":!1}}),...a.map(T),T({uses:e,with:u})],w=`    # This only saves starting a runner: errand itself checks who is asking.
    if: >-
      github.event_name == 'workflow_dispatch' ||
      github.event.label.name == ${d} ||
      (contains(github.event.review.body || github.event.comment.body, ${m}) &&
      (github.event.issue || github.event.pull_request.head.repo.full_name == github.repository))
`;return`# Label an issue ${d}, begin a comment or review with ${m}, or run this workflow with a task.
name: errand

on:
  issues:
    types: [labeled]
  issue_comment:
    types: [created]
  pull_request_review:
    types: [submitted]
${c?"":`  pull_request_review_comment:
    types: [created]
`}  workflow_dispatch:
    inputs:
      prompt:
        description: The task
        required: true

permissions: {}

jobs:
  errand:
    name: errand
${c?"":w}    concurrency:
      group: errand-\${{ github.event.issue.number || github.event.pull_request.number || github.run_id }}
    runs-on: ubuntu-latest
    timeout-minutes: ${Math.ceil(n.limits.timeout/6e4)+oe}
${c?se:re}    steps:
${p.join(`
`)}
`}function T(t){let e=Object.entries(t.with).map(([r,o])=>`          ${r}: ${V(o)}${String(o).includes("secrets.")?" # zizmor: ignore[secrets-outside-env]":""}`),s=/@[\da-f]{40}$/.test(t.uses)?"":" # zizmor: ignore[unpinned-uses]";return[`      - uses: ${V(t.uses)}${s}`,...e.length>0?["        with:",...e]:[]].join(`
`)}function V(t){return(0,K.stringify)(t,{lineWidth:0,blockQuote:!1,doubleQuotedAsJSON:!0}).trimEnd()}var ne={node:{uses:"actions/setup-node@v7",with:{"package-manager-cache":!1},files:[".nvmrc",".node-version"]},python:{uses:"actions/setup-python@v7",with:{},files:[".python-version"]},go:{uses:"actions/setup-go@v6",with:{cache:!1},files:["go.mod"]},java:{uses:"actions/setup-java@v5",with:{distribution:"temurin"},files:[".java-version"]},dotnet:{uses:"actions/setup-dotnet@v5",with:{},files:[]},ruby:{uses:"ruby/setup-ruby@v1",with:{},files:[]},php:{uses:"shivammathur/setup-php@v2",with:{},files:[]},deno:{uses:"denoland/setup-deno@v2",with:{},files:[".dvmrc"]}},ie=["ruby","deno"];function z({jobs:t},e){let s=t.toSorted((r,o)=>Number(S(o))-Number(S(r)));return Object.entries(ne).flatMap(([r,{uses:o,with:n,files:i}])=>{let a=s.flatMap(({toolchains:u})=>u[r]??[]),c=a.find(u=>/^[\w.*/^~<>= -]+$/.test(u)),d=e.nearest(...i);if(a.length===0||!(c||d||ie.includes(r)))return[];let m=c?{[`${r}-version`]:c}:d?{[`${r}-version-file`]:d}:{};return[{uses:o,with:{...m,...n}}]})}var v="OWNER/errand@v1";async function Q(t){let e=t.paths.filter(R);return(await Promise.all(e.map(async r=>ae(r,h(x(await t.read(r)??"")))))).flat()}function ae(t,e){return Object.values(h(e.jobs)).flatMap(s=>{let{steps:r,permissions:o=e.permissions}=h(s);return(Array.isArray(r)?r.map(h):[]).flatMap(n=>{let i=ce(n),a=String(n.uses);return L(t,a,Object.keys(i))&&i.mode!=="plan"?[{file:t,uses:a,inputs:i,permissions:o}]:[]})})}function ce(t){let e=Object.entries(h(t.with)).map(([s,r])=>{let[o,n]=[s.toLowerCase(),String(r??"").trim()];return[o,o==="mode"||o==="deliver"?n.toLowerCase():n]});return Object.fromEntries(e)}function B({inputs:t}){return/secrets\.(\w+)/.exec(t.api_key??"")?.[1]}var me=[".forgejo/workflows/",".gitea/workflows/"],he="an administrator's token with the scopes write:repository, write:issue and read:user",fe="anthropic/claude-sonnet-5-6",we='Settings > Actions > General > Workflow permissions: turn on "Allow GitHub Actions to create and approve pull requests"';async function Ge(t){let e=await M(s=>ge(s,t));return process.stdout.write(`${t.json?U(e):ke(e)}
`),0}async function ge({repo:t,files:e},s){let r=process.cwd(),{action:o=v}=s;if(!/^[\w.-]+\/[\w./-]+@[\w./-]+$/.test(o))throw new b(`--action is "${o}". Give owner/name@ref, such as acme/errand@v1.`);let n=be(s.model??fe),i=q(t.root,r,s.workingDirectory),a=D(t.root,r,void 0),c=await C(e,{checks:a.checks,setup:"auto",policyFile:a.file,workingDirectory:i,sandbox:!0,versions:{},branch:await P(t),readRemote:W()}),d=z(c,A(e,i)),m=me.find(l=>e.paths.some(f=>f.startsWith(l))),u=!!(s.gitea??m),[p]=await Q(e),w=p?{path:p.file,status:"kept"}:Y(t.root,`${m??".github/workflows/"}errand.yml`,H({...n,action:o,policy:a,workingDirectory:i,toolchains:d,isGitea:u})),g=p?B(p):n.secret,$=(l,f,_)=>u?`Add ${l} as the ${f} ${_}, under Settings > Actions.`:`Add ${l} as a repository ${f}: gh ${f} set ${_}`,X=[g&&$("the model's key","secret",g),!p&&n.urlVariable&&$("the model's address","variable",n.urlVariable),u?!p&&$(he,"secret",k):`In the repository's ${we}.`,(p?.uses??o)===v&&`In ${w.path}, replace OWNER with the owner of errand's repository.`];return{files:[w,Y(t.root,E,ye(o))],tools:(await j(e,i)).map(({tool:l})=>l),checks:F(c.jobs).map(({run:l})=>l),next:X.filter(l=>typeof l=="string")}}function be(t){let[e,...s]=N(t);if(!e||s.length>0)throw new b("Give init one --model. More can be added to the workflow afterwards, one a line.");let r=I[e.provider];return{model:e.id,secret:e.provider==="ollama"?void 0:r.keyVariables[0],urlVariable:r.selfHosted||!r.url?r.urlVariable:void 0}}function ye(t){let s=`# yaml-language-server: $schema=https://raw.githubusercontent.com/${t.replace(/^([^/]+\/[^/@]+)([^@]*)@(.*)$/,"$1/$3$2")}/errand.schema.json

`;return`${t===v?"":s}# What errand may do in this repository. Every key is optional; \`errand doctor\` tries this file out.

# The checks and their set-up come from your workflows; \`errand checks\` lists them. To name your own:
# checks: [./run-tests.sh]

# The model's commands have no network. To let it change dependencies, name your registry's hosts.
# network: { allow: [packages.example.com] }

# The ceilings of one run. The cost is in US dollars.
# limits: { timeout: 30m, cost: 5 }
`}function Y(t,e,s){let r=de(t,e);try{return le(r,{throwIfNoEntry:!1})?{path:e,status:"kept"}:(ue(J(r),{recursive:!0}),pe(r,s,{flag:"wx"}),{path:e,status:"written"})}catch(o){throw new b(`${e} could not be written (${O(o)}). Make ${J(e)} a folder that you may write to.`)}}function ke({files:t,checks:e,next:s}){let r=G(process.stdout),o=e.length>0?`Found ${e.length===1?"one check":`${e.length} checks`}, which errand will set up and run. To list them: errand checks`:`Found no checks. Until ${E} names some, every pull request stays a draft. For a project in a subfolder, give --working-directory.`;return[y(o),...t.map(({path:n,status:i})=>i==="written"?`${r("green","Wrote")} ${n}`:`${r("yellow","Kept")} ${y(n)}, which was there already`),"",r("bold","Left to do:"),...s.map((n,i)=>`  ${i+1}. ${y(n)}`),"",`Then run ${r("bold","errand doctor")}, commit both files to the default branch, create the label, and put it on an issue.`].join(`
`)}export{Q as a,B as b,we as c,Ge as d};
