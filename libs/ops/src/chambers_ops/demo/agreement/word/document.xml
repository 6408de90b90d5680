<?xml version="1.0" encoding="UTF-8" standalone="yes"?>
<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"
            xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships">
  <w:body>
    <w:p>
      <w:pPr><w:pStyle w:val="Title"/></w:pPr>
      <w:r><w:t>Services Agreement</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="BodyText"/></w:pPr>
      <w:r><w:rPr><w:b/></w:rPr><w:t>This Agreement</w:t></w:r>
      <w:r><w:t xml:space="preserve"> is dated [Date]</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Preamble"/></w:pPr>
      <w:r><w:t>Parties</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Party"/></w:pPr>
      <w:r><w:rPr><w:b/></w:rPr><w:t>Halvergate Systems Limited</w:t></w:r>
      <w:r><w:t>, a company incorporated in England and Wales whose registered office is at 14 Tanner’s Wharf, Leeds LS10 1ZX (the “</w:t></w:r>
      <w:r><w:rPr><w:b/></w:rPr><w:t>Supplier</w:t></w:r>
      <w:r><w:t>”); and</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Party"/></w:pPr>
      <w:r><w:rPr><w:b/></w:rPr><w:t>Marlowe &amp; Finch Limited</w:t></w:r>
      <w:r><w:t>, a company incorporated in England and Wales whose registered office is at 3 Cordwainer Yard, Bristol BS1 6ZQ (the “</w:t></w:r>
      <w:r><w:rPr><w:b/></w:rPr><w:t>Customer</w:t></w:r>
      <w:r><w:t>”).</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Preamble"/></w:pPr>
      <w:r><w:t>Background</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Recital"/></w:pPr>
      <w:r><w:t>The Supplier hosts and supports order management systems for retailers.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Recital"/></w:pPr>
      <w:r><w:t>The Customer sells homeware online and in its shops, and wishes to buy the Services on the terms of this Agreement.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Preamble"/></w:pPr>
      <w:r><w:t>Agreed terms</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Heading1"/></w:pPr>
      <w:r><w:t>Definitions and interpretation</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/><w:keepNext/></w:pPr>
      <w:r><w:t>In this Agreement:</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Definition"/></w:pPr>
      <w:r><w:t>“</w:t></w:r>
      <w:r><w:rPr><w:b/></w:rPr><w:t>Business Day</w:t></w:r>
      <w:r><w:t>” means a day other than a Saturday, a Sunday or a public holiday in England.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Definition"/></w:pPr>
      <w:r><w:t>“</w:t></w:r>
      <w:r><w:rPr><w:b/></w:rPr><w:t>Charges</w:t></w:r>
      <w:r><w:t>” means the sums set out in the Schedule, as varied under clause 5.4.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Definition"/></w:pPr>
      <w:r><w:t>“</w:t></w:r>
      <w:r><w:rPr><w:b/></w:rPr><w:t>Customer Data</w:t></w:r>
      <w:r><w:t>” means all data that the Customer or its shoppers enter into the Platform, including shoppers’ names, addresses and order histories.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Definition"/></w:pPr>
      <w:r><w:t>“</w:t></w:r>
      <w:r><w:rPr><w:b/></w:rPr><w:t>Initial Term</w:t></w:r>
      <w:r><w:t>” means the period of 36 months beginning on the Start Date.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Definition"/></w:pPr>
      <w:r><w:t>“</w:t></w:r>
      <w:r><w:rPr><w:b/></w:rPr><w:t>Platform</w:t></w:r>
      <w:r><w:t>” means the Supplier’s hosted order management system.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Definition"/></w:pPr>
      <w:r><w:t>“</w:t></w:r>
      <w:r><w:rPr><w:b/></w:rPr><w:t>Services</w:t></w:r>
      <w:r><w:t>” means the services described in the Schedule.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Definition"/></w:pPr>
      <w:r><w:t>“</w:t></w:r>
      <w:r><w:rPr><w:b/></w:rPr><w:t>Start Date</w:t></w:r>
      <w:r><w:t>” means the date of this Agreement.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/></w:pPr>
      <w:r><w:t>Headings do not affect the meaning of this Agreement, and the word “including” does not limit the words before it. The Schedule forms part of this Agreement.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Heading1"/></w:pPr>
      <w:r><w:t>Term and renewal</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/></w:pPr>
      <w:r><w:t>This Agreement begins on the Start Date and continues for the Initial Term.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/></w:pPr>
      <w:r><w:t>At the end of the Initial Term and of each Renewal Term, this Agreement renews automatically for a further 24 months (a “</w:t></w:r>
      <w:r><w:rPr><w:b/></w:rPr><w:t>Renewal Term</w:t></w:r>
      <w:r><w:t>”) unless either party has given at least 180 days’ written notice that it is not to renew.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Heading1"/></w:pPr>
      <w:r><w:t>The Services</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/><w:keepNext/></w:pPr>
      <w:r><w:t>The Supplier shall:</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Subclause"/></w:pPr>
      <w:r><w:t>provide the Services with reasonable care and skill;</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Subclause"/></w:pPr>
      <w:r><w:t>use reasonable endeavours to make the Platform available at all times, except during maintenance; and</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Subclause"/></w:pPr>
      <w:r><w:t>respond to requests for support between 9.00 am and 5.00 pm on Business Days.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/></w:pPr>
      <w:r><w:t>Any date given for performance is an estimate only, and time is not of the essence.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/></w:pPr>
      <w:r><w:t>The Supplier may change the Services, or subcontract any of them, without the Customer’s consent.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Heading1"/></w:pPr>
      <w:r><w:t>The Customer’s obligations</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/><w:keepNext/></w:pPr>
      <w:r><w:t>The Customer shall:</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Subclause"/></w:pPr>
      <w:r><w:t>give the Supplier promptly the information and access that it reasonably requires;</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Subclause"/></w:pPr>
      <w:r><w:t>keep its passwords for the Platform secure; and</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Subclause"/></w:pPr>
      <w:r><w:t>use the Platform only for its own business and in accordance with the law.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/></w:pPr>
      <w:r><w:t>The Supplier is not liable for any failure or delay to the extent that it is caused by the Customer’s breach of clause 4.1.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Heading1"/></w:pPr>
      <w:r><w:t>Charges and payment</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/></w:pPr>
      <w:r><w:t>The Customer shall pay the Charges, together with value added tax at the applicable rate.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/></w:pPr>
      <w:r><w:t>The Customer shall pay each invoice within 14 days of the date of the invoice, in full and without set-off or deduction.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/><w:keepNext/></w:pPr>
      <w:r><w:t>If the Customer does not pay a sum when it is due, the Supplier may:</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Subclause"/></w:pPr>
      <w:r><w:t>charge interest on that sum at 8% a year above the Bank of England’s base rate, accruing daily until payment; and</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Subclause"/></w:pPr>
      <w:r><w:t>suspend the Services without notice until it is paid.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/></w:pPr>
      <w:r><w:t>The Supplier may increase the Charges at any time by giving the Customer 30 days’ written notice.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Heading1"/></w:pPr>
      <w:r><w:t>Intellectual property</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/></w:pPr>
      <w:r><w:t>The Supplier and its licensors own all intellectual property rights in the Platform and in anything that the Supplier creates in providing the Services. The Supplier grants the Customer a non-exclusive, non-transferable licence to use them while this Agreement is in force.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/></w:pPr>
      <w:r><w:t>The Customer owns the Customer Data. The Supplier may use the Customer Data to provide the Services and to develop its own products.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Heading1"/></w:pPr>
      <w:r><w:t>Confidentiality</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/><w:keepNext/></w:pPr>
      <w:r><w:t>Each party shall keep confidential all information about the other’s business that it obtains under this Agreement, and shall disclose it only:</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Subclause"/></w:pPr>
      <w:r><w:t>to its employees, subcontractors and professional advisers who need to know it and who are bound to keep it confidential; or</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Subclause"/></w:pPr>
      <w:r><w:t>as required by law, a court or a regulator.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/></w:pPr>
      <w:r><w:t>This clause 7 continues to apply for two years after this Agreement ends.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Heading1"/></w:pPr>
      <w:r><w:t>Limitation of liability</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/></w:pPr>
      <w:r><w:t>Nothing in this Agreement limits liability for death or personal injury caused by negligence, for fraud or fraudulent misrepresentation, or for anything else for which liability cannot lawfully be limited.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/><w:keepNext/></w:pPr>
      <w:r><w:t>Subject to clause 8.1, the Supplier is not liable, whether in contract, tort (including negligence) or otherwise, for:</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Subclause"/></w:pPr>
      <w:r><w:t>loss of profit, sales or goodwill;</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Subclause"/></w:pPr>
      <w:r><w:t>loss or corruption of data; or</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Subclause"/></w:pPr>
      <w:r><w:t>any indirect or consequential loss.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/></w:pPr>
      <w:r><w:t>Subject to clause 8.1, the Supplier’s total liability under or in connection with this Agreement shall not exceed the Charges paid in the three months before the claim arose.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/></w:pPr>
      <w:r><w:t>The Customer shall indemnify the Supplier against all losses, costs and claims arising from the Customer’s use of the Services.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Heading1"/></w:pPr>
      <w:r><w:t>Termination</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/><w:keepNext/></w:pPr>
      <w:r><w:t>The Supplier may terminate this Agreement immediately by written notice if the Customer:</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Subclause"/></w:pPr>
      <w:r><w:t>does not pay a sum within seven days after it is due;</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Subclause"/></w:pPr>
      <w:r><w:t>commits a material breach of this Agreement; or</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Subclause"/></w:pPr>
      <w:r><w:t>enters administration or liquidation, or is unable to pay its debts as they fall due.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/></w:pPr>
      <w:r><w:t>The Supplier may terminate this Agreement for any reason by giving 60 days’ written notice.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/></w:pPr>
      <w:r><w:t>When this Agreement ends, the Customer shall stop using the Platform and shall pay all unpaid invoices at once, and the Supplier may delete the Customer Data.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Heading1"/></w:pPr>
      <w:r><w:t>General</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/></w:pPr>
      <w:r><w:rPr><w:b/></w:rPr><w:t>Assignment.</w:t></w:r>
      <w:r><w:t xml:space="preserve"> The Supplier may assign its rights under this Agreement. The Customer may not do so without the Supplier’s prior written consent.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/></w:pPr>
      <w:r><w:rPr><w:b/></w:rPr><w:t>Notices.</w:t></w:r>
      <w:r><w:t xml:space="preserve"> A notice under this Agreement must be in writing and delivered by hand or by first-class post to the recipient’s registered office. It is treated as received on delivery or, if posted, on the second Business Day after posting.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/></w:pPr>
      <w:r><w:rPr><w:b/></w:rPr><w:t>Entire agreement.</w:t></w:r>
      <w:r><w:t xml:space="preserve"> This Agreement is the whole agreement between the parties about its subject matter. Subject to clauses 3.3 and 5.4, it may be varied only in writing signed by both parties.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/></w:pPr>
      <w:r><w:rPr><w:b/></w:rPr><w:t>Third parties.</w:t></w:r>
      <w:r><w:t xml:space="preserve"> No one other than a party may enforce this Agreement under the Contracts (Rights of Third Parties) Act 1999.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Heading1"/></w:pPr>
      <w:r><w:t>Governing law and jurisdiction</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/></w:pPr>
      <w:r><w:t>This Agreement, and any dispute or claim arising from it (including a non-contractual one), is governed by the law of England and Wales.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="Clause"/></w:pPr>
      <w:r><w:t>The courts of England and Wales have exclusive jurisdiction to settle any such dispute or claim.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="BodyText"/></w:pPr>
      <w:r><w:t>This Agreement has been entered into on the date stated at its beginning.</w:t></w:r>
    </w:p>
    <w:p>
      <w:pPr><w:pStyle w:val="ScheduleHeading"/></w:pPr>
      <w:r><w:t>Schedule: Services and Charges</w:t></w:r>
    </w:p>
    <w:tbl>
      <w:tblPr>
        <w:tblStyle w:val="FeeTable"/>
        <w:tblW w:w="9026" w:type="dxa"/>
        <w:tblLayout w:type="fixed"/>
      </w:tblPr>
      <w:tblGrid><w:gridCol w:w="2000"/><w:gridCol w:w="3726"/><w:gridCol w:w="1500"/><w:gridCol w:w="1800"/></w:tblGrid>
      <w:tr>
        <w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>
        <w:tc>
          <w:tcPr><w:tcW w:w="2000" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E7E9EE"/></w:tcPr>
          <w:p>
            <w:pPr><w:pStyle w:val="TableHeading"/></w:pPr>
            <w:r><w:t>Service</w:t></w:r>
          </w:p>
        </w:tc>
        <w:tc>
          <w:tcPr><w:tcW w:w="3726" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E7E9EE"/></w:tcPr>
          <w:p>
            <w:pPr><w:pStyle w:val="TableHeading"/></w:pPr>
            <w:r><w:t>Description</w:t></w:r>
          </w:p>
        </w:tc>
        <w:tc>
          <w:tcPr><w:tcW w:w="1500" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E7E9EE"/></w:tcPr>
          <w:p>
            <w:pPr><w:pStyle w:val="TableHeading"/><w:jc w:val="right"/></w:pPr>
            <w:r><w:t>Charge</w:t></w:r>
          </w:p>
        </w:tc>
        <w:tc>
          <w:tcPr><w:tcW w:w="1800" w:type="dxa"/><w:shd w:val="clear" w:color="auto" w:fill="E7E9EE"/></w:tcPr>
          <w:p>
            <w:pPr><w:pStyle w:val="TableHeading"/></w:pPr>
            <w:r><w:t>Invoiced</w:t></w:r>
          </w:p>
        </w:tc>
      </w:tr>
      <w:tr>
        <w:trPr><w:cantSplit/></w:trPr>
        <w:tc>
          <w:tcPr><w:tcW w:w="2000" w:type="dxa"/></w:tcPr>
          <w:p>
            <w:pPr><w:pStyle w:val="TableText"/></w:pPr>
            <w:r><w:t>Implementation</w:t></w:r>
          </w:p>
        </w:tc>
        <w:tc>
          <w:tcPr><w:tcW w:w="3726" w:type="dxa"/></w:tcPr>
          <w:p>
            <w:pPr><w:pStyle w:val="TableText"/></w:pPr>
            <w:r><w:t>Configuring the Platform and migrating existing orders</w:t></w:r>
          </w:p>
        </w:tc>
        <w:tc>
          <w:tcPr><w:tcW w:w="1500" w:type="dxa"/></w:tcPr>
          <w:p>
            <w:pPr><w:pStyle w:val="TableText"/><w:jc w:val="right"/></w:pPr>
            <w:r><w:t>£18,000</w:t></w:r>
          </w:p>
        </w:tc>
        <w:tc>
          <w:tcPr><w:tcW w:w="1800" w:type="dxa"/></w:tcPr>
          <w:p>
            <w:pPr><w:pStyle w:val="TableText"/></w:pPr>
            <w:r><w:t>On the Start Date</w:t></w:r>
          </w:p>
        </w:tc>
      </w:tr>
      <w:tr>
        <w:trPr><w:cantSplit/></w:trPr>
        <w:tc>
          <w:tcPr><w:tcW w:w="2000" w:type="dxa"/></w:tcPr>
          <w:p>
            <w:pPr><w:pStyle w:val="TableText"/></w:pPr>
            <w:r><w:t>Hosting</w:t></w:r>
          </w:p>
        </w:tc>
        <w:tc>
          <w:tcPr><w:tcW w:w="3726" w:type="dxa"/></w:tcPr>
          <w:p>
            <w:pPr><w:pStyle w:val="TableText"/></w:pPr>
            <w:r><w:t>Use of the Platform by up to 120 named users</w:t></w:r>
          </w:p>
        </w:tc>
        <w:tc>
          <w:tcPr><w:tcW w:w="1500" w:type="dxa"/></w:tcPr>
          <w:p>
            <w:pPr><w:pStyle w:val="TableText"/><w:jc w:val="right"/></w:pPr>
            <w:r><w:t>£6,500 a month</w:t></w:r>
          </w:p>
        </w:tc>
        <w:tc>
          <w:tcPr><w:tcW w:w="1800" w:type="dxa"/></w:tcPr>
          <w:p>
            <w:pPr><w:pStyle w:val="TableText"/></w:pPr>
            <w:r><w:t>Monthly in advance</w:t></w:r>
          </w:p>
        </w:tc>
      </w:tr>
      <w:tr>
        <w:trPr><w:cantSplit/></w:trPr>
        <w:tc>
          <w:tcPr><w:tcW w:w="2000" w:type="dxa"/></w:tcPr>
          <w:p>
            <w:pPr><w:pStyle w:val="TableText"/></w:pPr>
            <w:r><w:t>Support</w:t></w:r>
          </w:p>
        </w:tc>
        <w:tc>
          <w:tcPr><w:tcW w:w="3726" w:type="dxa"/></w:tcPr>
          <w:p>
            <w:pPr><w:pStyle w:val="TableText"/></w:pPr>
            <w:r><w:t>Help desk, fault fixing and updates</w:t></w:r>
          </w:p>
        </w:tc>
        <w:tc>
          <w:tcPr><w:tcW w:w="1500" w:type="dxa"/></w:tcPr>
          <w:p>
            <w:pPr><w:pStyle w:val="TableText"/><w:jc w:val="right"/></w:pPr>
            <w:r><w:t>£1,750 a month</w:t></w:r>
          </w:p>
        </w:tc>
        <w:tc>
          <w:tcPr><w:tcW w:w="1800" w:type="dxa"/></w:tcPr>
          <w:p>
            <w:pPr><w:pStyle w:val="TableText"/></w:pPr>
            <w:r><w:t>Monthly in advance</w:t></w:r>
          </w:p>
        </w:tc>
      </w:tr>
      <w:tr>
        <w:trPr><w:cantSplit/></w:trPr>
        <w:tc>
          <w:tcPr><w:tcW w:w="2000" w:type="dxa"/></w:tcPr>
          <w:p>
            <w:pPr><w:pStyle w:val="TableText"/></w:pPr>
            <w:r><w:t>Consultancy</w:t></w:r>
          </w:p>
        </w:tc>
        <w:tc>
          <w:tcPr><w:tcW w:w="3726" w:type="dxa"/></w:tcPr>
          <w:p>
            <w:pPr><w:pStyle w:val="TableText"/></w:pPr>
            <w:r><w:t>Further work that the Customer requests in writing</w:t></w:r>
          </w:p>
        </w:tc>
        <w:tc>
          <w:tcPr><w:tcW w:w="1500" w:type="dxa"/></w:tcPr>
          <w:p>
            <w:pPr><w:pStyle w:val="TableText"/><w:jc w:val="right"/></w:pPr>
            <w:r><w:t>£950 a day</w:t></w:r>
          </w:p>
        </w:tc>
        <w:tc>
          <w:tcPr><w:tcW w:w="1800" w:type="dxa"/></w:tcPr>
          <w:p>
            <w:pPr><w:pStyle w:val="TableText"/></w:pPr>
            <w:r><w:t>Monthly in arrears</w:t></w:r>
          </w:p>
        </w:tc>
      </w:tr>
    </w:tbl>
    <w:p>
      <w:pPr><w:pStyle w:val="Preamble"/></w:pPr>
      <w:r><w:t>Signatures</w:t></w:r>
    </w:p>
    <w:tbl>
      <w:tblPr>
        <w:tblW w:w="9026" w:type="dxa"/>
        <w:tblLayout w:type="fixed"/>
      </w:tblPr>
      <w:tblGrid><w:gridCol w:w="4513"/><w:gridCol w:w="4513"/></w:tblGrid>
      <w:tr>
        <w:trPr><w:cantSplit/></w:trPr>
        <w:tc>
          <w:tcPr><w:tcW w:w="4513" w:type="dxa"/></w:tcPr>
          <w:p>
            <w:pPr><w:pStyle w:val="TableText"/></w:pPr>
            <w:r><w:t>Signed for and on behalf of</w:t></w:r>
          </w:p>
          <w:p>
            <w:pPr><w:pStyle w:val="TableText"/></w:pPr>
            <w:r><w:rPr><w:b/></w:rPr><w:t>Halvergate Systems Limited</w:t></w:r>
          </w:p>
          <w:p>
            <w:pPr><w:pStyle w:val="SignatureLine"/></w:pPr>
            <w:r><w:t>Director</w:t></w:r>
          </w:p>
          <w:p>
            <w:pPr><w:pStyle w:val="TableText"/></w:pPr>
            <w:r><w:t>Name: [Supplier signatory]</w:t></w:r>
          </w:p>
        </w:tc>
        <w:tc>
          <w:tcPr><w:tcW w:w="4513" w:type="dxa"/></w:tcPr>
          <w:p>
            <w:pPr><w:pStyle w:val="TableText"/></w:pPr>
            <w:r><w:t>Signed for and on behalf of</w:t></w:r>
          </w:p>
          <w:p>
            <w:pPr><w:pStyle w:val="TableText"/></w:pPr>
            <w:r><w:rPr><w:b/></w:rPr><w:t>Marlowe &amp; Finch Limited</w:t></w:r>
          </w:p>
          <w:p>
            <w:pPr><w:pStyle w:val="SignatureLine"/></w:pPr>
            <w:r><w:t>Director</w:t></w:r>
          </w:p>
          <w:p>
            <w:pPr><w:pStyle w:val="TableText"/></w:pPr>
            <w:r><w:t>Name: [Customer signatory]</w:t></w:r>
          </w:p>
        </w:tc>
      </w:tr>
    </w:tbl>
    <w:p/>
    <w:sectPr>
      <w:headerReference w:type="default" r:id="rId4"/>
      <w:footerReference w:type="default" r:id="rId5"/>
      <w:pgSz w:w="11906" w:h="16838"/>
      <w:pgMar w:top="1440" w:right="1440" w:bottom="1440" w:left="1440" w:header="709" w:footer="709" w:gutter="0"/>
    </w:sectPr>
  </w:body>
</w:document>
