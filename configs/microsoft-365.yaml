# Mail through Microsoft 365, with no password. docs/scheduling.md says what its administrator must set up.
data: sales.csv
models:
  - formula: revenue ~ spend + region
    focus: spend
email:
  smtp:
    host: smtp.office365.com
    user: reports@example.org                # the mailbox that sends
    oauth:
      token_url: https://login.microsoftonline.com/TENANT_ID/oauth2/v2.0/token
      client_id: APPLICATION_ID
      client_secret: '${CLIENT_SECRET}'
      scope: https://outlook.office365.com/.default
  from: Reports <reports@example.org>
  to: [team@example.org]
  preview: true                              # read preview.eml, then remove this line to send
